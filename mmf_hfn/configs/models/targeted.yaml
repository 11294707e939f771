# What MemNet, RAM, ESTR, MIMN and ESAFN start from. The settings were chosen on Twitter-17's validation split.
includes:
  - ../sentiment.yaml

model_config:
  memnet:
    <<: &text
      # These mean what they do in hfn.yaml.
      num_labels: null
      text_encoder: ${env.data_dir}/glove.6B.300d.txt
      max_length: 128
      text_training: frozen
      fine_tuning: {epochs: 4, batch_size: 32, lr: 2.0e-5, weight_decay: 0.01, seed: 1}
      fine_tuned_encoder: null
      store_text_states: true
      # Of the encoders. The rest is float32.
      precision: auto
      # Of the word vectors, and before the classifier.
      token_dropout: 0.5
      dropout: 0.5
      losses:
        - type: cross_entropy
    # Rounds of attention.
    hops: 7
    token_dropout: 0.3
    dropout: 0.2
  # hidden_size is of each LSTM, in one direction.
  estr: {<<: *text, hidden_size: 100}
  ram: {<<: *text, hidden_size: 100, hops: 3}
  esafn: &multimodal
    <<: *text
    hidden_size: 100
    image_encoder: timm/resnet152.tv_in1k
    image_grid: 7
    max_images: 1
    standardize_images: true
  mimn: {<<: *multimodal, hops: 3}

optimizer:
  type: AdamW
  params:
    lr: 2.0e-3
    weight_decay: 0.01
    fused: true

scheduler:
  type: warmup_linear

training:
  batch_size: 32
  max_epochs: 10
  lr_scheduler: true
  group_by_length: true
  clip_gradients: true
  max_grad_l2_norm: 5.0
