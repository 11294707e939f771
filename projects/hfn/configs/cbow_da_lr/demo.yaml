# CBOW-DA-LR on the synthetic reviews. Needs no data.
#
#   mmf_run config=projects/hfn/configs/cbow_da_lr/demo.yaml
model: cbow_da_lr
datasets: hfn_demo
