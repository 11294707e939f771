# MMF's unimodal_image on MVSA. Needs the corpus: see docs/data.md.
#
#   mmf_run config=projects/hfn/configs/unimodal_image/mvsa.yaml dataset_config.mvsa.data_dir=<folder>
includes:
  - ../shared/mmf_baseline.yaml

model: unimodal_image
datasets: mvsa

optimizer:
  # Only a linear layer trains.
  params: {lr: 1.0e-3}
