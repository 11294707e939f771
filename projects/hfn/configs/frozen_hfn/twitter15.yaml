# The default of `mmf_hfn train` on Twitter-15's texts and targets, with no photos. Needs the corpus: see docs/data.md.
#
#   mmf_run config=projects/hfn/configs/frozen_hfn/twitter15.yaml dataset_config.twitter15.data_dir=<folder>
model: frozen_hfn
datasets: twitter15

model_config:
  frozen_hfn:
    image_encoder: null
