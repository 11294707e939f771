dataset_config:
  yelp:
    data_dir: ${env.data_dir}/yelp
