# The paper's fine-tuning: 4 epochs at 2e-5 in batches of 32. The decay and schedule are ours.
includes:
  - ../sentiment.yaml

model_config:
  text_classifier:
    # The number of classes. null is the dataset's.
    num_labels: null
    text_encoder: google-bert/bert-base-uncased
    max_length: 256
    # These mean what they do in hfn.yaml.
    text_summary: cls
    frozen_share: 0.0
    dropout: 0.1
    precision: auto
    losses:
      - type: cross_entropy

optimizer:
  type: AdamW
  params:
    lr: 2.0e-5
    weight_decay: 0.01
    fused: true

scheduler:
  type: warmup_linear
  params:
    # Below 1, a share of the run.
    num_warmup_steps: 0.1

training:
  batch_size: 32
  max_epochs: 4
  lr_scheduler: true
  clip_gradients: true
  max_grad_l2_norm: 1.0
  group_by_length: true
