# MMF's mmbt on CMU-MOSI. Needs the corpus: see docs/data.md.
#
#   mmf_run config=projects/hfn/configs/mmbt/mosi.yaml dataset_config.mosi.data_dir=<folder>
includes:
  - ../shared/mmf_baseline.yaml

model: mmbt
datasets: mosi

post_inputs:
  image_encoder: null
  max_images: 4
