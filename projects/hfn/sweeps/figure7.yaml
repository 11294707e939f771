# Figure 7 of the HFN paper.
# Needs Yelp: see docs/data.md.
#
#   mmf_hfn sweep projects/hfn/sweeps/figure7.yaml dataset_config.yelp.data_dir=<folder>
title: Accuracy by the weight of the similarity loss
seeds: [1, 2, 3]
plot: grid

grid:
  model_config.hfn.alpha: [0.0, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1.0]

columns:
  HFN: {score: accuracy}
  fusion classifier: {score: fusion_accuracy}
  text classifier: {score: text_accuracy}
  image classifier: {score: image_accuracy}

rows:
  HFN:
    config: projects/hfn/configs/yelp.yaml
