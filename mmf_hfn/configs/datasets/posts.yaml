dataset_config:
  posts:
    # A CSV, TSV, JSON, JSON Lines, Parquet, xlsx, xls or ods file.
    table: null
    # Its columns, by name or by position from 1. text and images can be lists.
    text: text
    label: label
    images: null
    target: null
    # With no id, a column called id is used, or else the row's number.
    id: null
    # Tables with the same columns. With no val, both are held out of the table.
    val: null
    test: null
    # false is for a model that cross-validates.
    hold_out: true
    # The labels from the lowest to the highest, if they are words that have an order.
    classes: null
    # Another model's names, ordered and label_type, which the table then need not show in full.
    known_classes: null
    # The rows.npy of a model folder. The rows that it has learnt from are skipped.
    learnt_rows: null
    # true says that the labels are a model's, so that a score is agreement with it.
    model_labelled: false
    no_header: false
    # null finds a comma, a semicolon, a tab or a bar.
    separator: null
    # null is the table's own folder.
    image_folder: null
    # null is the first with these columns.
    sheet: null
    encoding: utf-8
    split_seed: 0
    # Of the rules for holding rows out. A checkpoint brings its own.
    split_version: 2
