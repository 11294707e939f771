# CBOW-LR on the synthetic reviews. Needs no data.
#
#   mmf_run config=projects/hfn/configs/cbow_lr/demo.yaml
model: cbow_lr
datasets: hfn_demo
