# Chosen on validation data: a tweet is short enough to be its own sentiment window.
model_config:
  cbow_lr:
    sentiment_windows: post
    optimizer_groups:
      classifier: {lr: 0.05}

optimizer:
  params:
    lr: 0.05
