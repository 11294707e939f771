# Laid over MMF's own defaults, for every run.
training:
  # Fill each training batch with posts of like length.
  group_by_length: false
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
