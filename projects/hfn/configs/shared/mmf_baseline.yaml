# How MMF's own models train on the plugin's datasets: as the paper fine-tunes BERT.
# Their encoders are named in post_inputs, and their sizes follow from those and from the corpus.
run_type: train_val_test

post_inputs:
  text_encoder: google-bert/bert-base-uncased
  image_encoder: timm/resnet50.a1_in1k

optimizer:
  type: AdamW
  params: {lr: 2.0e-5, weight_decay: 0.01, fused: true}

scheduler:
  type: warmup_linear
  params: {num_warmup_steps: 0.1}

training:
  seed: 1
  num_workers: 0
  batch_size: 32
  max_epochs: 4
  evaluation_interval: null
  lr_scheduler: true
  clip_gradients: true
  max_grad_l2_norm: 1.0
  group_by_length: true
  early_stop:
    criteria: accuracy

evaluation:
  metrics: [accuracy, macro_f1, weighted_f1]
