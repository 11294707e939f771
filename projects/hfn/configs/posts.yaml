# HFN on your own table. `mmf_hfn train` runs this: see docs/tables.md.
#
#   mmf_run config=projects/hfn/configs/posts.yaml dataset_config.posts.table=<file>
includes:
  - shared/best.yaml

model: hfn
datasets: posts
