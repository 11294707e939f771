# Table 5 of the HFN paper.
# The folder holds mosi/ and mosei/: see docs/data.md.
#
#   mmf_hfn sweep projects/hfn/sweeps/table5.yaml env.data_dir=<folder>
title: CMU-MOSI and CMU-MOSEI
seeds: [1, 2, 3]
compare_with: HFN-avg

columns:
  # With two classes, accuracy is acc2_with_zeros. With seven, it is acc7_half_to_even.
  MOSI Acc-2: {dataset: mosi}
  MOSI F1: {dataset: mosi, score: weighted_f1_with_zeros}
  MOSI Acc-7: {dataset: mosi, overrides: {dataset_config.mosi.classes: 7}}
  MOSEI Acc-2: {dataset: mosei}
  MOSEI F1: {dataset: mosei, score: weighted_f1_with_zeros}
  MOSEI Acc-7: {dataset: mosei, overrides: {dataset_config.mosei.classes: 7}}

rows:
  TFN-max:
    config: "projects/hfn/configs/tfn/{dataset}.yaml"
    overrides: {model_config.tfn.pooling: max}
    paper: [71.14, 71.26, 27.55, 82.53, 82.41, 49.38]
  TFN-avg:
    config: "projects/hfn/configs/tfn/{dataset}.yaml"
    overrides: {model_config.tfn.pooling: avg}
    paper: [69.53, 69.80, 30.47, 82.06, 82.15, 48.89]
  BiGRU-max:
    config: "projects/hfn/configs/bigru/{dataset}.yaml"
    overrides: {model_config.bigru.pooling: max}
    paper: [72.16, 72.33, 32.80, 82.83, 83.77, 50.86]
  BiGRU-avg:
    config: "projects/hfn/configs/bigru/{dataset}.yaml"
    overrides: {model_config.bigru.pooling: avg}
    paper: [72.59, 72.75, 33.67, 82.75, 83.63, 50.58]
  HFN-max:
    config: "projects/hfn/configs/{dataset}.yaml"
    overrides: {model_config.hfn.pooling: max}
    paper: [73.03, 73.46, 34.26, 82.61, 83.92, 51.20]
  HFN-avg:
    config: "projects/hfn/configs/{dataset}.yaml"
    overrides: {model_config.hfn.pooling: avg}
    paper: [74.49, 75.07, 35.42, 82.36, 83.60, 51.65]
