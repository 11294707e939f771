model_config:
  vote:
    text_encoder: google/bert_uncased_L-2_H-128_A-2
    image_encoder: timm/resnet18.a1_in1k
    text_training: frozen
    fine_tuned_encoder: null
    max_length: 128
    max_images: 4
    standardize_images: true
    dropout: 0.1
    precision: auto
    losses:
      - type: hfn_decision
      - {type: hfn_similarity, params: {weight: 0.1}}
      - {type: confidence_penalty, params: {weight: 0.05}}

run_type: train_val_test

optimizer:
  type: AdamW
  params: {lr: 1.0e-3}

training:
  seed: 1
  num_workers: 0
  batch_size: 32
  max_updates: null
  max_epochs: 5
  evaluation_interval: null
  early_stop: {criteria: accuracy}

evaluation:
  metrics: [accuracy, text_accuracy, image_accuracy]
