# The paper's summary gives no settings: these are ours, chosen on validation data.
includes:
  - ../cbow.yaml

model_config:
  cbow_da_lr:
    # The number of classes. null is the dataset's.
    num_labels: null
    # The paper's λ: the sentiment cost's weight. The semantic cost gets 1 - λ.
    sentiment_weight: 0.5
    # The paper's Q, M (odd) and K.
    vector_size: 100
    window: 11
    candidates: 6
    # inside: the paper's. overhanging: they also slide over a post's ends, so that its first and last
    # words count in full. post: the whole post is one window.
    sentiment_windows: overhanging
    # A post's score is its windows' mean log-odds (mean), or their vote.
    scoring: mean
    # Learn a logit for each pair of adjacent words too, in a hashed table.
    word_pairs: false
    pair_buckets: 2097152
    # And one for each run of 3 to 5 characters, which words of like spelling then share.
    character_ngrams: false
    min_count: 2
    max_words: 250000
    # Files with one text a line, which feed only the semantic cost.
    unlabelled_text: []
    # null, balanced, softened, or a weight for each label.
    class_weights: null
    # false trains in plain PyTorch, as happens anyway on a GPU and with any other loss.
    fused: true
    # Filled in by the run.
    vocabulary: null
    # pixels, any image encoder that hfn takes, or null for ready-made .npy features.
    image_encoder: pixels
    image_side: 32
    max_images: 4
    code_size: 100
    corruption: 0.3
    reconstruction_weight: 1.0
    # Folders of images, which feed only the reconstruction cost.
    unlabelled_images: []
    # Of a pretrained image encoder.
    precision: auto
    # The parts that do not take optimizer.params. The first that a weight's name has applies.
    optimizer_groups:
      code_classifier: {lr: 0.01, eps: 1.0e-10}
      autoencoder: {lr: 0.003, eps: 1.0e-10}
      centres: {lr: 0.3, eps: 1.0e-7}
      bias: {lr: 0.05, eps: 1.0e-10}
      classifier: {lr: 0.02, eps: 1.0e-10}
    losses:
      - type: cbow_sentiment
        params:
          weight: ${model_config.cbow_da_lr.sentiment_weight}
      - type: cbow_semantic
        params:
          sentiment_weight: ${model_config.cbow_da_lr.sentiment_weight}
      - type: da_reconstruction
        params:
          weight: ${model_config.cbow_da_lr.reconstruction_weight}
