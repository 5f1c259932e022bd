# The paper's own parts. docs/paper-preset.md says what each one needs.
audio.rubberband: pyrubberband
audio.vocal_removal: spleeter
features.handcrafted.stems: spleeter
features.handcrafted.mood: pmemo
features.handcrafted.pmemo_folder: PMEmo2019
features.handcrafted.tags: panns
features.transformer.weights: ssast-base
experiments.transformer.method: mel-spectrograms + SSAST
experiments.transformer_ps.method: mel-spectrograms + SSAST + PS
rows.unit: windows
rows.pool: max
