# The two recipes of `mmf_hfn train`, against the better one's text encoder alone.
# Needs MVSA-Single: see docs/data.md.
#
#   mmf_hfn sweep projects/hfn/sweeps/mvsa_best.yaml dataset_config.mvsa.data_dir=<folder>
title: The best and the fast recipe on MVSA-Single
seeds: [1, 2, 3]
compare_with: HFN, best

columns:
  Validation: {split: val}
  Accuracy: {}
  Weighted F1: {score: weighted_f1}

rows:
  HFN, best:
    config: projects/hfn/configs/mvsa_best.yaml
  HFN, fast:
    config: projects/hfn/configs/mvsa_fast.yaml
  RoBERTa alone:
    config: projects/hfn/configs/text_classifier/mvsa_best.yaml
