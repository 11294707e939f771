dataset_config:
  posts:
    # A CSV, TSV, JSON Lines, Parquet or xlsx file.
    table: null
    # Its columns. With no id, a column called id is used, or else the row's number.
    text: text
    label: label
    images: null
    id: null
    # Tables with the same columns. With no val, both are held out of the table.
    val: null
    test: null
    encoding: utf-8
    split_seed: 0
