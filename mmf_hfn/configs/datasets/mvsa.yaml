dataset_config:
  mvsa:
    data_dir: ${env.data_dir}/MVSA_Single
    # Of the tweets in data/, as published.
    encoding: gb18030
    # Of the stratified 8:1:1 split that is made when there is no splits/ folder.
    split_seed: 0
