# HFN on CMU-MOSEI, with the paper's settings (Section 4.2). Needs the corpus: see docs/data.md.
# For seven classes, add dataset_config.mosei.classes=7.
#
#   mmf_run config=projects/hfn/configs/mosei.yaml dataset_config.mosei.data_dir=<folder>
model: hfn
datasets: mosei

model_config:
  hfn:
    # The corpus brings face features.
    image_encoder: null
