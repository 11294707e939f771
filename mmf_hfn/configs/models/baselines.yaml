# What TFN, BiGRU, HAN and VistaNet start from. The paper gives no settings for them: these are ours.
includes:
  - ../sentiment.yaml

model_config:
  vistanet: &shared
    # These mean what they do in hfn.yaml.
    num_labels: null
    text_encoder: ${env.data_dir}/glove.6B.300d.txt
    image_encoder: timm/vgg16.tv_in1k
    max_length: 256
    max_images: 4
    image_grid: 1
    standardize_images: true
    text_training: frozen
    fine_tuning: {epochs: 4, batch_size: 32, lr: 2.0e-5, weight_decay: 0.01, seed: 1}
    fine_tuned_encoder: null
    store_text_states: true
    # Of the encoders. The rest is float32.
    precision: auto
    # Of each GRU, in one direction.
    hidden_size: 50
    dropout: 0.5
    losses:
      - type: cross_entropy
  tfn: &pooled
    <<: *shared
    # Of the image features: max or avg.
    pooling: max
  bigru: *pooled
  han: *pooled

optimizer:
  type: AdamW
  params:
    lr: 1.0e-3
    weight_decay: 0.01
    fused: true

training:
  batch_size: 32
  max_epochs: 10
  group_by_length: true
  clip_gradients: true
  max_grad_l2_norm: 5.0
