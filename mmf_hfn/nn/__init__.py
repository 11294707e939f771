"""The papers' mathematics, as plain PyTorch.

Shape letters, here and in the rest of the package:

    B  posts in a batch          D  width of a token's state
    L  tokens in a post          G  width of an image's features
    N  image slots of a post     M  attention heads
    C  classes

In every mask, True marks a real token or image and False marks padding.
"""
