# Every key is described in docs/parameters.md.
format: 2
seed: 0

data:
  name: YTMM
  clips: data/ytmm/clips.csv
  trials: data/ytmm/trials.csv
  first_hearings: data/ytmm/first_hearings.csv
  schedule: data/ytmm/schedule.csv
  paper: data/ytmm/paper.json  # published values to show beside ours
  ratings: []  # the manifest's columns to predict, in a study of your own
  group: group  # the manifest's column that keeps related clips in one fold

audio:
  source: released  # released | youtube | manifest
  rubberband: pedalboard  # pedalboard | pyrubberband
  vocal_removal: none  # none | spleeter
  allow_missing: false
  cookies:

features:
  handcrafted:
    max_shift: 5
    stems: bands  # bands | spleeter
    mood: emomusic  # emomusic | pmemo
    tags: recorded  # recorded | panns | none
    recorded_tags: data/ytmm/panns_recorded.csv
    spleeter_model:
    panns_checkpoint:
    pmemo_folder:
  melody: {}
  chroma: {}
  mfcc: {}
  convnet: {}
  transformer:
    max_shift: 5
    weights: imagenet  # imagenet | ssast-base | ssast-tiny
    vit: google/vit-base-patch16-224
    checkpoint:
  whisper:
    encoder: openai/whisper-small  # a name on the Hugging Face hub, or a folder

rows:
  unit: clip  # clip | windows
  pool: mean  # mean | max

selection:
  k: 25
  sweep: [40, 35, 25, 20]  # Table 4
  experiments: [ehc_mlp, ehc_svr]

cv:
  folds: 10
  repeats: 3

models:
  mean: {kind: mean}
  svr: {kind: svr, C: 1.0, epsilon: 0.1}
  mlp: {kind: mlp, hidden: [100, 32], batch_norm: true, dropout: [0.5, 0], learning_rate: 5.0e-5}
  baseline_mlp: {kind: mlp, hidden: [64, 32], learning_rate: 1.0e-4}
  convnet_mlp: {kind: mlp, hidden: [100, 32], learning_rate: 1.0e-3}
  head: {kind: mlp, hidden: [256, 256], layer_norm: true, dropout: [0.5, 0.5], learning_rate: 5.0e-6, batch_size: 12}
  melody_svr: {kind: svr, C: 0.1, epsilon: 0.05}
  gp: {kind: gp}

experiments:
  mean: {method: training mean, model: mean}
  chroma_mlp: {method: chroma + MLP, features: chroma, model: baseline_mlp}
  mfcc_mlp: {method: MFCCs + MLP, features: mfcc, model: baseline_mlp}
  convnet_mlp: {method: convnet features + MLP, features: convnet, model: convnet_mlp}
  ehc_svr: {method: EHC features + SVR, features: handcrafted, model: svr, select: true}
  ehc_svr_ps: {method: EHC features + SVR + PS, features: handcrafted, model: svr, select: true, pitch_shift: true}
  ehc_mlp: {method: EHC features + MLP, features: handcrafted, model: mlp, select: true}
  ehc_mlp_ps: {method: EHC features + MLP + PS, features: handcrafted, model: mlp, select: true, pitch_shift: true}
  transformer: {method: mel-spectrograms + frozen transformer, features: transformer, model: head}
  transformer_ps: {method: mel-spectrograms + frozen transformer + PS, features: transformer, model: head, pitch_shift: true}
  melody: {method: melody descriptors + SVR, features: melody, model: melody_svr}
  best: {method: Whisper layers + melody + Gaussian process, features: [whisper, melody], model: gp}
  ehc_svr_recognition: {method: EHC features + SVR, features: handcrafted, model: svr, select: true, target: recognition}
  melody_recognition: {method: melody descriptors + SVR, features: melody, model: melody_svr, target: recognition}
  best_recognition: {method: Whisper layers + melody + Gaussian process, features: [whisper, melody], model: gp, target: recognition}
  ehc_svr_false_alarms: {method: EHC features + SVR, features: handcrafted, model: svr, select: true, target: false_alarm_rate}
  melody_false_alarms: {method: melody descriptors + SVR, features: melody, model: melody_svr, target: false_alarm_rate}
  best_false_alarms: {method: Whisper layers + melody + Gaussian process, features: [whisper, melody], model: gp, target: false_alarm_rate}

pairs: []  # experiments to compare on the same resamples, such as [[best, melody]]

explain:
  experiment: ehc_svr
  also: [melody, melody_recognition, melody_false_alarms]
  background: 50

audit:
  experiments: [ehc_svr, ehc_mlp]
  extra_splits: 7

best:
  rival: ehc_svr  # the paper's best recipe
  permutations: 999

hits:  # docs/hits.md
  seed: 0
  splits: 10
  permutations: 999
  datasets:
    ytmm: {source: ytmm, table: data/ytmm/clips.csv, trials: data/ytmm/trials.csv, extractors: [whisper]}
    fma: {source: fma}
    cal500: {source: cal500}
