# musicnn, a 9 MB network trained on music, in place of Whisper. `init` puts it in each experiment.
features.musicnn: {}
