# HFN on frozen encoders, which `mmf_hfn train` uses. The settings that are null are planned from the table.
includes:
  - ../sentiment.yaml

model_config:
  frozen_hfn:
    num_labels: null
    # Hugging Face names or folders. Each is one voter.
    text_encoders: null
    # The encoder-decoder that the plan chooses for texts in Latin script.
    answering_encoder: google/flan-t5-base
    # How many training rows the encoders read. null is as many as training.time_limit allows.
    encoded_rows: null
    # A longer text keeps half as many from its opening, and half from its ending.
    max_length: 128
    # Put a post's target in brackets in its text, and ask about it. null is true for posts that have targets.
    brackets_target: null
    image_encoder: timm/vit_base_patch32_clip_quickgelu_224.openai
    image_views: [whole]
    max_images: 4
    # A power of two, and whether runs of characters count as well as words and their pairs.
    ngram_buckets: null
    ngram_characters: null
    # null, balanced, softened, or a weight for each label.
    class_weights: null
    # auto becomes int8 on a CPU where that is fast, if it keeps the table's features. Or bfloat16, or float32.
    precision: auto
    losses:
      - type: hfn_decision
      - type: vote_prior

optimizer:
  type: Adam
  params:
    lr: 0.05

scheduler:
  type: warmup_linear

training:
  # 0 is all the encoded rows, up to 2,048.
  batch_size: 0
  max_updates: 120
  evaluation_interval: 120
  lr_scheduler: true
  # Of the whole run, for this model.
  time_limit: 600.0

distributed:
  world_size: 1

evaluation:
  metrics: [accuracy, macro_f1, weighted_f1, text_accuracy, linear_accuracy]
