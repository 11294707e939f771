"""CBOW-LR and CBOW-DA-LR.

Further shape letters:

    T  words in a batch, post after post     V  words in the vocabulary
    Q  width of a word's vector              O  logits: one for two classes, else one a class
"""
