# HFN on Yelp, with the paper's settings (Table 2, which are the model's defaults).
# Needs VistaNet's reviews and photo features: see docs/data.md.
#
#   mmf_run config=projects/hfn/configs/yelp.yaml dataset_config.yelp.data_dir=<folder>
model: hfn
datasets: yelp

model_config:
  hfn:
    # The corpus brings VGG16's features, and no photos.
    image_encoder: null

training:
  # A third of the reviews fill all 256 tokens, so every random batch would be padded to that.
  group_by_length: true
