# Table 3 of the HFN paper, and MMF's baselines.
# The folder holds yelp/, glove.6B.300d.txt and crawl-300d-2M.vec.
#
#   mmf_hfn sweep projects/hfn/sweeps/table3.yaml env.data_dir=<folder>
title: Accuracy on Yelp
seeds: [1, 2, 3]
compare_with: HFN-max (BERT)

columns:
  BO: {group: Boston}
  CH: {group: Chicago}
  LA: {group: Los Angeles}
  NY: {group: New York}
  SF: {group: San Francisco}
  Mean: {}

rows:
  TFN-avg:
    config: projects/hfn/configs/tfn/yelp.yaml
    overrides: {model_config.tfn.pooling: avg}
    paper: [46.35, 43.69, 43.91, 43.79, 42.81, 43.89]
  TFN-max:
    config: projects/hfn/configs/tfn/yelp.yaml
    overrides: {model_config.tfn.pooling: max}
    paper: [48.25, 47.08, 46.70, 46.71, 47.54, 46.87]
  BiGRU-avg:
    config: projects/hfn/configs/bigru/yelp.yaml
    overrides: {model_config.bigru.pooling: avg}
    paper: [51.23, 51.33, 48.99, 49.55, 48.60, 49.32]
  BiGRU-max:
    config: projects/hfn/configs/bigru/yelp.yaml
    overrides: {model_config.bigru.pooling: max}
    paper: [53.92, 53.51, 52.09, 52.14, 51.36, 52.20]
  HAN-avg:
    config: projects/hfn/configs/han/yelp.yaml
    overrides: {model_config.han.pooling: avg}
    paper: [55.18, 54.88, 53.11, 52.96, 51.98, 53.16]
  HAN-max:
    config: projects/hfn/configs/han/yelp.yaml
    overrides: {model_config.han.pooling: max}
    paper: [56.77, 57.02, 55.06, 54.66, 53.69, 55.01]
  FastText:
    config: projects/hfn/configs/text_classifier/yelp.yaml
    overrides: {model_config.*.text_encoder: "${env.data_dir}/crawl-300d-2M.vec", optimizer.params.lr: 0.02, training.max_epochs: 20}
    paper: [61.27, 59.38, 55.49, 56.15, 55.44, 56.12]
  GloVe:
    config: projects/hfn/configs/text_classifier/yelp.yaml
    overrides: {model_config.*.text_encoder: "${env.data_dir}/glove.6B.300d.txt", optimizer.params.lr: 0.02, training.max_epochs: 20}
    paper: [60.00, 59.38, 55.76, 55.86, 56.14, 56.20]
  BERT:
    config: projects/hfn/configs/text_classifier/yelp.yaml
    paper: [62.13, 62.33, 60.79, 60.51, 61.86, 60.95]
  VistaNet:
    config: projects/hfn/configs/vistanet/yelp.yaml
    paper: [63.81, 65.74, 62.01, 61.08, 60.14, 61.88]
  HFN-avg (FastText):
    config: projects/hfn/configs/yelp.yaml
    overrides: {model_config.hfn.pooling: avg, model_config.hfn.text_encoder: "${env.data_dir}/crawl-300d-2M.vec"}
    paper: [65.40, 68.00, 62.36, 61.69, 62.81, 62.64]
  HFN-max (FastText):
    config: projects/hfn/configs/yelp.yaml
    overrides: {model_config.hfn.text_encoder: "${env.data_dir}/crawl-300d-2M.vec"}
    paper: [65.71, 66.15, 62.95, 62.39, 60.35, 62.87]
  HFN-avg (GloVe):
    config: projects/hfn/configs/yelp.yaml
    overrides: {model_config.hfn.pooling: avg, model_config.hfn.text_encoder: "${env.data_dir}/glove.6B.300d.txt"}
    paper: [64.76, 66.46, 62.39, 62.68, 63.86, 62.90]
  HFN-max (GloVe):
    config: projects/hfn/configs/yelp.yaml
    overrides: {model_config.hfn.text_encoder: "${env.data_dir}/glove.6B.300d.txt"}
    paper: [65.71, 65.84, 62.84, 63.15, 61.75, 63.11]
  HFN-avg (BERT):
    config: projects/hfn/configs/yelp.yaml
    overrides: {model_config.hfn.pooling: avg}
    paper: [65.71, 65.54, 63.06, 62.97, 64.21, 63.38]
  HFN-max (BERT):
    config: projects/hfn/configs/yelp.yaml
    paper: [65.71, 65.54, 63.22, 62.62, 64.56, 63.41]
  concat_bert:
    config: projects/hfn/configs/concat_bert/yelp.yaml
  late_fusion:
    config: projects/hfn/configs/late_fusion/yelp.yaml
  unimodal_text:
    config: projects/hfn/configs/unimodal_text/yelp.yaml
  unimodal_image:
    config: projects/hfn/configs/unimodal_image/yelp.yaml
  mmbt:
    config: projects/hfn/configs/mmbt/yelp.yaml
  visual_bert:
    config: projects/hfn/configs/visual_bert/yelp.yaml
