# CBOW-DA-LR on your own table. `mmf_hfn train --model cbow_da_lr` runs this: see docs/tables.md.
#
#   mmf_run config=projects/hfn/configs/cbow_da_lr/posts.yaml dataset_config.posts.table=<file>
model: cbow_da_lr
datasets: posts

model_config:
  cbow_da_lr:
    class_weights: softened

training:
  calibrate: true
