# The best recipe, with a small text encoder and one view of each photo.
includes:
  - best.yaml

model_config:
  hfn:
    text_encoder: sentence-transformers/all-MiniLM-L6-v2
    fine_tuning:
      lr: 1.0e-4
    image_views: [whole]

training:
  max_epochs: 2
