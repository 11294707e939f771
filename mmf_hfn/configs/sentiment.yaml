# What every model of this plugin starts from.
run_type: train_val_test

training:
  seed: 1
  # A batch is one gather from a memory map, which workers would only slow down.
  num_workers: 0
  max_updates: null
  # null is once an epoch.
  evaluation_interval: null
  early_stop:
    criteria: accuracy
    minimize: null

evaluation:
  metrics: [accuracy, macro_f1, weighted_f1]
