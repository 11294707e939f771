# TFN on Yelp. Needs the corpus: see docs/data.md.
# It reads GloVe from ${env.data_dir}/glove.6B.300d.txt, unless text_encoder names another.
#
#   mmf_run config=projects/hfn/configs/tfn/yelp.yaml dataset_config.yelp.data_dir=<folder>
model: tfn
datasets: yelp

model_config:
  tfn:
    image_encoder: null
