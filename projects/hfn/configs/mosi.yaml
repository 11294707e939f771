# HFN on CMU-MOSI, with the paper's settings (Section 4.2). Needs the corpus: see docs/data.md.
# For seven classes, add dataset_config.mosi.classes=7.
#
#   mmf_run config=projects/hfn/configs/mosi.yaml dataset_config.mosi.data_dir=<folder>
model: hfn
datasets: mosi

model_config:
  hfn:
    # The corpus brings face features.
    image_encoder: null
