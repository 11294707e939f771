# MMF's unimodal_image on Twitter-15. Needs the corpus: see docs/data.md.
#
#   mmf_run config=projects/hfn/configs/unimodal_image/twitter15.yaml dataset_config.twitter15.data_dir=<folder>
includes:
  - ../shared/mmf_baseline.yaml

model: unimodal_image
datasets: twitter15

optimizer:
  # Only a linear layer trains.
  params: {lr: 1.0e-3}
