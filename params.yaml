# Every key is described in docs/parameters.md.
format: 1
seed: 0

data:
  name: YTMM
  clips: data/ytmm/clips.csv
  trials: data/ytmm/trials.csv
  schedule: data/ytmm/schedule.csv
  paper: data/ytmm/paper.json  # published values to show beside ours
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
  transformer:
    max_shift: 5
    weights: imagenet  # imagenet | ssast-base | ssast-tiny
    vit: google/vit-base-patch16-224
    checkpoint:

rows:
  unit: clip  # clip | windows
  pool: mean  # mean | max

selection:
  k: 25
  sweep: [40, 35, 25, 20]
  experiments: []

cv:
  folds: 10
  repeats: 3
  bootstrap: 2000

models:
  mean: {kind: mean}
  svr: {kind: svr, C: 1.0, epsilon: 0.1}

experiments:
  mean: {method: training mean, model: mean}
  ehc_svr: {method: EHC features + SVR, features: handcrafted, model: svr, select: true}
