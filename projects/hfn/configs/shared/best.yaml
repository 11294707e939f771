# The recipe for HFN that was chosen on MVSA's training and validation posts: see docs/models.md.
model_config:
  hfn:
    text_encoder: FacebookAI/roberta-base
    text_summary: mean
    text_training: joint
    fine_tuning:
      lr: 3.0e-5
      frozen_share: 0.25
    image_encoder: timm/vit_base_patch32_clip_quickgelu_224.openai
    image_views: [whole, centre]
    standardize_images: true
    image_dropout: 0.3
    pooling: avg
    dropout: 0.3
    classifier_start: prior
    classifier_lr: 1.0e-3
    image_classifier_abstains: true

optimizer:
  params:
    lr: 1.0e-4
    weight_decay: 0.01

scheduler:
  type: warmup_linear
  params:
    # Updates, not a share of the run, which a time limit may cut short.
    num_warmup_steps: 20

training:
  batch_size: 32
  max_epochs: 3
  group_by_length: true
  lr_scheduler: true
  clip_gradients: true
  max_grad_l2_norm: 1.0
