# What CBOW-LR and CBOW-DA-LR train with.
includes:
  - sentiment.yaml

optimizer:
  type: row_adagrad
  params:
    lr: 0.1
    # null scales it to the number of words in a batch.
    eps: null

scheduler:
  type: warmup_linear

training:
  # 0 is about 60,000 words, or a twentieth of a smaller corpus.
  batch_size: 0
  max_epochs: 5
  lr_scheduler: true
