# ESTR on Twitter-17. Needs the corpus: see docs/data.md.
# It reads GloVe from ${env.data_dir}/glove.6B.300d.txt, unless text_encoder names another.
#
#   mmf_run config=projects/hfn/configs/estr/twitter17.yaml dataset_config.twitter17.data_dir=<folder>
model: estr
datasets: twitter17
