# HFN on frozen encoders, on your own table. `mmf_hfn train` runs this: see docs/tables.md.
#
#   mmf_run config=projects/hfn/configs/frozen_hfn/posts.yaml dataset_config.posts.table=<file>
model: frozen_hfn
datasets: posts

dataset_config:
  posts:
    hold_out: false
