# CBOW-DA-LR on MVSA. Needs the corpus: see docs/data.md.
#
#   mmf_run config=projects/hfn/configs/cbow_da_lr/mvsa.yaml dataset_config.mvsa.data_dir=<folder>
model: cbow_da_lr
datasets: mvsa
