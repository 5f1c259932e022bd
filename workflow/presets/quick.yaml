# Leave out what takes most of the time: the transformer and convnet rows, and the audit.
features.transformer: REMOVE
features.convnet: REMOVE
experiments.transformer: REMOVE
experiments.transformer_ps: REMOVE
experiments.convnet_mlp: REMOVE
audit.experiments: []
