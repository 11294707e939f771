# Figure 5 of the HFN paper.
# Needs Yelp: see docs/data.md.
#
#   mmf_hfn sweep projects/hfn/sweeps/figure5.yaml dataset_config.yelp.data_dir=<folder>
title: Each classifier's accuracy during training
seeds: [1, 2, 3]
plot: training

columns:
  HFN: {score: accuracy}
  fusion classifier: {score: fusion_accuracy}
  text classifier: {score: text_accuracy}
  image classifier: {score: image_accuracy}

rows:
  HFN:
    config: projects/hfn/configs/yelp.yaml
