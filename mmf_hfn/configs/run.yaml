# Laid over MMF's own defaults, for a run that names one of this plugin's parts.
training:
  # MMF's own is base_trainer on 1.0.0rc10, and mmf on main.
  trainer: safeguarded
  # Fill each training batch with posts of like length.
  group_by_length: false
  # Seconds of training, after which the run validates and finishes as usual.
  time_limit: null
  # Divide the finished model's scores by the temperature that fits its validation split best.
  calibrate: false
  # A model folder to go on learning from. `mmf_hfn train --from` sets it, with the settings that it needs.
  start_from: null
  max_grad_l2_norm: null
  early_stop:
    # null takes the direction from the criteria.
    minimize: null

# With a number of folds, the corpus's splits are pooled and this run tests on one fold. A sweep runs them all.
cross_validation:
  folds: null
  # From 1.
  fold: 1
  seed: 0

optimizer:
  type: null
  params: {}

scheduler:
  type: pythia
  params: {}

checkpoint:
  # Numbered checkpoints to keep in models/, besides the best and the latest; -1 keeps all.
  max_to_keep: 0
  # These would describe MMF's checkout, not the user's.
  save_git_details: false

# What the plugin's datasets give to a model that is not one of its own, such as MMF's baselines.
post_inputs:
  # [text], [images] or [text, images]. With null, the model is tried on a batch to see whether it needs images.
  reads: null
  # A Hugging Face name or folder. MMF's baselines load its weights too.
  text_encoder: google-bert/bert-base-uncased
  # It stays frozen. null is for a corpus that brings ready-made features.
  image_encoder: timm/resnet50.a1_in1k
  max_length: 256
  # Image slots. Those that a post leaves empty hold zeros.
  max_images: 1
  precision: auto
