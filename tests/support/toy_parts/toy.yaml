dataset_config:
  toy: &toy
    size: 32
    replay_order: false
  toy_too: *toy

model_config:
  toy_words: {likes_images: false, losses: [{type: cross_entropy}]}
  toy_linear:
    nan_in: nowhere
    replay_seeds: false
    losses:
      - type: cross_entropy

optimizer:
  type: adam_w
  params:
    lr: 0.05

run_type: train_val_test

training:
  seed: 3
  num_workers: 0
  batch_size: 8
  max_updates: 12
  evaluation_interval: 4

evaluation:
  metrics: [accuracy]
