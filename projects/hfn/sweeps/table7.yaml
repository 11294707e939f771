# Table 7 of the HFN paper, and MMF's baselines.
# The folder holds twitter/ and glove.6B.300d.txt: see docs/data.md.
#
#   mmf_hfn sweep projects/hfn/sweeps/table7.yaml env.data_dir=<folder>
title: Twitter-15 and Twitter-17
seeds: [1, 2, 3]
compare_with: HFN

columns:
  Twitter-15 accuracy: {dataset: twitter15}
  Twitter-15 macro F1: {dataset: twitter15, score: macro_f1}
  Twitter-17 accuracy: {dataset: twitter17}
  Twitter-17 macro F1: {dataset: twitter17, score: macro_f1}

rows:
  MemNet:
    config: "projects/hfn/configs/memnet/{dataset}.yaml"
    paper: [70.11, 61.76, 64.18, 60.90]
  RAM:
    config: "projects/hfn/configs/ram/{dataset}.yaml"
    paper: [70.68, 63.05, 64.42, 61.01]
  ESTR:
    config: "projects/hfn/configs/estr/{dataset}.yaml"
    paper: [71.36, 64.28, 65.80, 62.00]
  MIMN:
    config: "projects/hfn/configs/mimn/{dataset}.yaml"
    paper: [71.84, 65.69, 65.88, 62.99]
  ESAFN:
    config: "projects/hfn/configs/esafn/{dataset}.yaml"
    paper: [73.38, 63.98, 66.13, 63.63]
  TomBERT:
    config: "projects/hfn/configs/tombert/{dataset}.yaml"
    paper: [76.37, 72.60, 69.61, 67.48]
  BERT:
    config: "projects/hfn/configs/text_classifier/{dataset}.yaml"
    paper: [74.15, 68.86, 68.15, 65.23]
  HFN:
    config: "projects/hfn/configs/{dataset}.yaml"
    paper: [78.62, 73.83, 71.35, 68.52]
  concat_bert:
    config: "projects/hfn/configs/concat_bert/{dataset}.yaml"
  late_fusion:
    config: "projects/hfn/configs/late_fusion/{dataset}.yaml"
  unimodal_text:
    config: "projects/hfn/configs/unimodal_text/{dataset}.yaml"
  unimodal_image:
    config: "projects/hfn/configs/unimodal_image/{dataset}.yaml"
  mmbt:
    config: "projects/hfn/configs/mmbt/{dataset}.yaml"
  visual_bert:
    config: "projects/hfn/configs/visual_bert/{dataset}.yaml"
