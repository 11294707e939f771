"""One reader a format, each giving the same `Post`. Nothing here imports torch or MMF."""

from mmf_hfn.corpora.post import SPLITS, Corpus, Post, Split

__all__ = ["SPLITS", "Corpus", "Post", "Split"]
