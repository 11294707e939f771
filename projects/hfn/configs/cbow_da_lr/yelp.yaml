# CBOW-DA-LR on Yelp. Needs the corpus: see docs/data.md.
#
#   mmf_run config=projects/hfn/configs/cbow_da_lr/yelp.yaml dataset_config.yelp.data_dir=<folder>
model: cbow_da_lr
datasets: yelp

model_config:
  cbow_da_lr:
    # The corpus brings VGG16's features, and no photos.
    image_encoder: null
