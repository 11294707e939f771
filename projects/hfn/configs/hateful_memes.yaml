# HFN on one of MMF's own datasets. Needs the corpus under env.data_dir, as mmf_convert_hm leaves it.
#
#   mmf_run config=projects/hfn/configs/hateful_memes.yaml env.data_dir=<folder>
model: hfn
datasets: hateful_memes
# The first release's test split has no labels.
run_type: train_val

dataset_config:
  hateful_memes:
    # A name that the zoo lacks: by default MMF downloads a GloVe vocabulary, which HFN does not use.
    zoo_requirements: [nothing]
    processors:
      text_processor: {type: as_it_is}
      image_processor: {type: as_it_is}

model_config:
  hfn:
    text_training: joint
    max_images: 1

training:
  batch_size: 32
  max_epochs: 4

evaluation:
  metrics: [accuracy, macro_f1, roc_auc]
