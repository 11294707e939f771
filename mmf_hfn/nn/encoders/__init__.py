"""The usual frozen encoders, written for inference alone: they compute on no padding, and can multiply in int8.

Further shape letters: T is the tokens of a batch, text after text, and P its photos.
"""
