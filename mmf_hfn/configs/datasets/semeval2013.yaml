dataset_config:
  semeval2013:
    data_dir: ${env.data_dir}/semeval2013
