# HAN on MVSA. Needs the corpus: see docs/data.md.
# It reads GloVe from ${env.data_dir}/glove.6B.300d.txt, unless text_encoder names another.
#
#   mmf_run config=projects/hfn/configs/han/mvsa.yaml dataset_config.mvsa.data_dir=<folder>
model: han
datasets: mvsa
