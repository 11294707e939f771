# HFN on your own table, sooner. `mmf_hfn train --preset fast` runs this: see docs/tables.md.
#
#   mmf_run config=projects/hfn/configs/posts_fast.yaml dataset_config.posts.table=<file>
includes:
  - shared/fast.yaml

model: hfn
datasets: posts
