# MMF's unimodal_image on Twitter-17. Needs the corpus: see docs/data.md.
#
#   mmf_run config=projects/hfn/configs/unimodal_image/twitter17.yaml dataset_config.twitter17.data_dir=<folder>
includes:
  - ../shared/mmf_baseline.yaml

model: unimodal_image
datasets: twitter17

optimizer:
  # Only a linear layer trains.
  params: {lr: 1.0e-3}
