# Table 8 of the HFN paper: the ablations.
# Needs Yelp: see docs/data.md.
#
#   mmf_hfn sweep projects/hfn/sweeps/table8.yaml dataset_config.yelp.data_dir=<folder>
title: Accuracy on Yelp, by fusion
seeds: [1, 2, 3]
compare_with: Steps 1 + 2 + 3

columns:
  BO: {group: Boston}
  CH: {group: Chicago}
  LA: {group: Los Angeles}
  NY: {group: New York}
  SF: {group: San Francisco}
  Mean: {}

rows:
  Concat:
    config: projects/hfn/configs/yelp.yaml
    overrides: {model_config.hfn.fusion: concat}
    paper: [63.81, 63.38, 61.80, 61.69, 63.16, 62.06]
  Add:
    config: projects/hfn/configs/yelp.yaml
    overrides: {model_config.hfn.fusion: add}
    paper: [64.76, 62.15, 62.52, 63.44, 61.40, 62.75]
  Mul:
    config: projects/hfn/configs/yelp.yaml
    overrides: {model_config.hfn.fusion: mul}
    paper: [65.40, 63.38, 62.65, 62.68, 63.16, 62.87]
  Step 1:
    config: projects/hfn/configs/yelp.yaml
    overrides: {model_config.hfn.fusion: step1}
    paper: [64.13, 64.62, 61.64, 61.98, 63.51, 62.15]
  Steps 1 + 2:
    config: projects/hfn/configs/yelp.yaml
    overrides: {model_config.hfn.fusion: step12}
    paper: [64.76, 64.92, 62.92, 63.44, 63.16, 63.26]
  Steps 1 + 2 + 3:
    config: projects/hfn/configs/yelp.yaml
    overrides: {model_config.hfn.fusion: step123}
    paper: [65.71, 65.54, 63.22, 62.62, 64.56, 63.41]
