# Laid over MMF's own defaults, for every run.
training:
  # Fill each training batch with posts of like length.
  group_by_length: false
  # Seconds of training, after which the run validates and finishes as usual.
  time_limit: null
  max_grad_l2_norm: null
  early_stop:
    # null takes the direction from the criteria.
    minimize: null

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
