"""Ridge regression on the TF-IDF of every training row, which is also the linear baseline."""

import math
from collections.abc import Sequence

import numpy as np
import torch
from scipy import sparse
from scipy.sparse.linalg import LinearOperator, cg
from torch import Tensor

from mmf_hfn.corpora import Post
from mmf_hfn.features.words.ngrams import NGrams
from mmf_hfn.fitting.earlier_model import EarlierModel
from mmf_hfn.utils.progress import progress_bar

_FOLDS, _PENALTY, _MOST_STEPS = 5, 1.0, 40
_POSTS_PER_BLOCK = 4096
_MOST_ENTRIES = 100_000_000  # 0.8 GB


def fit_ngrams(
    ngrams: NGrams,
    posts: Sequence[Post],
    targets: Tensor,
    groups: Tensor,
    scored: int,
    earlier: EarlierModel | None = None,
) -> tuple[dict[str, Tensor], Tensor]:
    """The voter's weights, and its held-out votes for the first `scored` posts.

    A vote is the gain over the classes' shares. Posts past the memory's bound are left out.
    """
    blocks, entries = [], 0
    for start in progress_bar("Counting n-grams", None, " blocks", iterable=range(0, len(posts), _POSTS_PER_BLOCK)):
        if start >= scored and entries > _MOST_ENTRIES:
            break
        found = ngrams.encode(posts[start : start + _POSTS_PER_BLOCK])["ngrams"]
        blocks.append((found.ids.numpy(), found.lengths.numpy()))
        entries += len(found.ids)
    x, idf, used = _tf_idf(blocks, ngrams.buckets, earlier.weights["idf"].numpy() if earlier else None)
    y, numbers = targets.numpy()[: x.shape[0]], groups.numpy()[: x.shape[0]]
    table, base = np.zeros((ngrams.buckets, y.shape[1]), np.float32), np.zeros(y.shape[1], np.float32)
    if earlier:
        table, base = (earlier.weights[name].numpy().copy() for name in ("ngram_weight", "ngram_bias"))
        y = earlier.errors(torch.from_numpy(y), torch.from_numpy(x @ table[used] + base)).numpy()

    # A fold leaves out at most a fifth of the table, so one is enough where few of its rows are scored.
    folds = math.ceil(_FOLDS * scored / len(y))
    in_order = list(dict.fromkeys(numbers[:scored].tolist()))
    fold_of = np.full(int(numbers.max()) + 1, -1)
    fold_of[in_order] = np.arange(len(in_order)) % folds
    held_out = np.zeros((scored, y.shape[1]), np.float32)
    for fold in progress_bar("Fitting n-grams", folds + 1, " fits", iterable=range(folds + 1)):
        kept = fold_of[numbers] != fold  # the last fit keeps every row
        weight, bias = _ridge(x, y, kept)
        weight, bias = weight + table[used], bias + base
        held_out[~kept[:scored]] = (x[:scored] @ weight + bias)[~kept[:scored]]
    table[used] = weight
    weights = {"idf": idf, "ngram_weight": table, "ngram_bias": bias}
    return {name: torch.from_numpy(values) for name, values in weights.items()}, torch.from_numpy(held_out)


def _tf_idf(
    blocks: list[tuple[np.ndarray, np.ndarray]], buckets: int, earlier_idf: np.ndarray | None
) -> tuple[sparse.csr_array, np.ndarray, np.ndarray]:
    """Rows of length 1 over the buckets that are used, each bucket's IDF, and which those are. `blocks` is emptied."""
    lengths = np.concatenate([lengths for _, lengths in blocks])
    counts = sum(np.bincount(ids, minlength=buckets) for ids, _ in blocks) + np.zeros(buckets, int)
    idf = ((np.log((1 + len(lengths)) / (1 + counts)) + 1) * (counts > 0)).astype(np.float32)
    if earlier_idf is not None:  # the earlier weights go with it. A new bucket is as rare as any.
        idf = np.where(earlier_idf > 0, earlier_idf, earlier_idf.max(initial=1) * (counts > 0))
    columns = (np.cumsum(counts > 0) - 1).astype(np.int32)
    places, values, done = np.empty(lengths.sum(), np.int32), np.empty(lengths.sum(), np.float32), 0
    while blocks:
        ids, sizes = blocks.pop(0)
        owners = np.repeat(np.arange(len(sizes)), sizes)
        places[done : done + len(ids)] = columns[ids]
        values[done : done + len(ids)] = idf[ids] / np.sqrt(np.bincount(owners, idf[ids] ** 2))[owners]
        done += len(ids)
    starts = np.append(0, lengths.cumsum()).astype(np.int32)
    return sparse.csr_array((values, places, starts), shape=(len(lengths), int((counts > 0).sum()))), idf, counts > 0


def _ridge(x: sparse.csr_array, y: np.ndarray, kept: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """By conjugate gradients on the `kept` rows, centred without being copied, and for all the classes at once."""
    shares = (kept / max(1, kept.sum())).astype(np.float32)
    shape = (x.shape[1], y.shape[1])

    def centred(values: np.ndarray) -> np.ndarray:
        return (values - shares @ values) * kept[:, None]

    def normal(weight: np.ndarray) -> np.ndarray:
        return (x.T @ centred(x @ weight.reshape(shape))).ravel() + _PENALTY * weight.ravel()

    operator = LinearOperator((math.prod(shape),) * 2, normal, dtype=np.float32)
    weight = (
        cg(operator, (x.T @ centred(y)).ravel(), rtol=1e-3, maxiter=_MOST_STEPS)[0].reshape(shape).astype(np.float32)
    )
    return weight, -(shares @ (x @ weight))
