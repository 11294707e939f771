# The authors' settings.
includes:
  - ../sentiment.yaml

model_config:
  tombert:
    # These mean what they do in hfn.yaml.
    num_labels: null
    text_encoder: google-bert/bert-base-uncased
    image_encoder: timm/resnet152.tv_in1k
    image_grid: 7
    max_images: 1
    max_length: 64
    standardize_images: false
    heads: null
    dropout: 0.1
    text_training: joint
    # The target's encoder always trains, with this lr and weight_decay.
    fine_tuning: {epochs: 4, batch_size: 32, lr: 5.0e-5, weight_decay: 0.01, seed: 1}
    fine_tuned_encoder: null
    store_text_states: true
    precision: auto
    # What the classifier reads of the last layer. first: the image's place. cls: the text's first token. Or both.
    pooling: first
    losses:
      - type: cross_entropy

optimizer:
  type: AdamW
  params:
    lr: 5.0e-5
    weight_decay: 0.01
    fused: true

scheduler:
  type: warmup_linear
  params:
    num_warmup_steps: 0.1

training:
  batch_size: 32
  max_epochs: 8
  lr_scheduler: true
