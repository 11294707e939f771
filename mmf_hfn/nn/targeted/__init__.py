"""The systems of Table 7, which read the sentiment towards a target. H is an LSTM's size in one direction.

Each is a representation for `nn.baselines.Baseline`: it takes `EncodedPosts`, and gives (B, width).
"""
