# HFN on Twitter-17, with the paper's settings (Section 4.3). Needs the corpus: see docs/data.md.
#
#   mmf_run config=projects/hfn/configs/twitter17.yaml dataset_config.twitter17.data_dir=<folder>
model: hfn
datasets: twitter17

model_config:
  hfn:
    heads: 8
    max_images: 1

optimizer:
  params:
    lr: 2.0e-4

training:
  batch_size: 16
