# HFN on your own table. `mmf_hfn train` runs this: see docs/tables.md.
#
#   mmf_run config=projects/hfn/configs/posts.yaml dataset_config.posts.table=<file>
model: hfn
datasets: posts

model_config:
  hfn:
    text_encoder: sentence-transformers/all-MiniLM-L6-v2
    image_encoder: timm/vit_base_patch32_clip_quickgelu_224.openai
    standardize_images: true
    text_training: joint
    dropout: 0.3
    fine_tuning:
      lr: 5.0e-5

optimizer:
  params:
    lr: 3.0e-4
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
