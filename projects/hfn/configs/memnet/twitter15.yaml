# MemNet on Twitter-15. Needs the corpus: see docs/data.md.
# It reads GloVe from ${env.data_dir}/glove.6B.300d.txt, unless text_encoder names another.
#
#   mmf_run config=projects/hfn/configs/memnet/twitter15.yaml dataset_config.twitter15.data_dir=<folder>
model: memnet
datasets: twitter15

optimizer:
  params:
    lr: 1.0e-3
