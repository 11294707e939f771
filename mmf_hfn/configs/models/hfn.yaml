# The paper's settings (Table 2). It gives no number of epochs for the second stage.
includes:
  - ../sentiment.yaml

model_config:
  hfn:
    # The number of classes. null is the dataset's.
    num_labels: null
    # A Hugging Face name, optionally name@revision, a local folder, or a file of word vectors.
    text_encoder: google-bert/bert-base-uncased
    # A timm name, torchvision/<name>, a local folder, or null for ready-made .npy features.
    image_encoder: timm/vgg16.tv_in1k
    # Of ready-made features that come as MMF's image_feature_0. Our datasets fill it in.
    image_width: null
    max_length: 256
    # T_CLS. cls: the first token's state. mean: the mean of all the states.
    text_summary: cls
    max_images: 4
    # Each view fills an image slot. centre: the encoder's usual crop. whole: all of the photo, squeezed.
    image_views: [centre]
    # Above 1, each view fills a slot for each region of a grid with this side. 7 is ResNet's feature map.
    image_grid: 1
    # Tell a fusion step of your own which tokens are the target's.
    mark_target: false
    # By the training images' mean and deviation. The paper uses the features as they are.
    standardize_images: false
    # The paper's three steps, or an ablation: step1, step12, concat, add or mul.
    fusion: step123
    # null is the paper's 12, or the most below it that divide the text encoder's width.
    heads: null
    dropout: 0.6
    # Of the image features.
    image_dropout: 0.0
    # random, or prior: the three classifiers start out answering the classes' shares.
    classifier_start: random
    # Of the three classifiers and their fusion. null is the optimizer's.
    classifier_lr: null
    # On a post with no image. The paper's classifies the mean image.
    image_classifier_abstains: false
    # Of the image features, before the image classifier: max or avg.
    pooling: max
    # The weight of the similarity loss.
    alpha: 0.1
    # null, balanced, softened, or a weight for each label.
    class_weights: null
    # two_stage: fine-tune the text encoder alone, then freeze it. joint: train it with the rest.
    # frozen: use it as it is.
    text_training: two_stage
    # Of the first stage. Joint training uses lr, weight_decay and frozen_share for the text encoder.
    fine_tuning:
      epochs: 4
      batch_size: 32
      lr: 2.0e-5
      weight_decay: 0.01
      # Above 0, the embeddings and this share of the lowest layers stay as they are.
      frozen_share: 0.0
      seed: 1
    # Filled in by the run: the folder that the first stage left.
    fine_tuned_encoder: null
    # false encodes each batch anew, as happens anyway when the cache's disk has no room.
    store_text_states: true
    # auto, bfloat16 or float32.
    precision: auto
    losses:
      - type: hfn_decision
      - type: hfn_similarity
        params:
          weight: ${model_config.hfn.alpha}

optimizer:
  type: AdamW
  params:
    lr: 2.0e-5
    weight_decay: 10.0
    fused: true

training:
  batch_size: 128
  max_epochs: 20

evaluation:
  metrics: [accuracy, macro_f1, weighted_f1, fusion_accuracy, text_accuracy, image_accuracy]
