# The default of `mmf_hfn train` on Twitter-17's texts and targets, with no photos. Needs the corpus: see docs/data.md.
#
#   mmf_run config=projects/hfn/configs/frozen_hfn/twitter17.yaml dataset_config.twitter17.data_dir=<folder>
model: frozen_hfn
datasets: twitter17

model_config:
  frozen_hfn:
    image_encoder: null
