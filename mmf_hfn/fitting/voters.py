"""Encoding as many rows as the time allows, and fitting each dense voter on them."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from mmf_hfn.blueprints.frozen_hfn import FrozenHfnBlueprint, dense_vectors
from mmf_hfn.corpora import Post, Split
from mmf_hfn.fitting.earlier_model import EarlierModel
from mmf_hfn.nn.ridge import fit_ridge
from mmf_hfn.utils.progress import progress_bar

_FIRST_CHUNK, _CHUNK = 32, 256
FEWEST_ROWS = 64


@dataclass(frozen=True)
class _Listed:
    classes: Sequence[str]
    listed: Sequence[Post]

    def posts(self, split: str) -> Iterator[Post]:
        return iter(self.listed)


def _split(posts: Sequence[Post]) -> Split:
    return Split(_Listed((), posts), "train")


def encode_until(
    blueprint: FrozenHfnBlueprint, posts: Sequence[Post], deadline: float | None, name: str = "train"
) -> int:
    """Fill the store for the first of `posts`, and say how many. The last chunk is cut to end at the deadline."""
    done, size = 0, _FIRST_CHUNK
    with progress_bar(f"Encoding {name} rows", len(posts), " rows") as bar:
        while chunk := posts[done : done + size]:
            started = time.monotonic()
            for source in blueprint.inputs.values():
                source.store(_split(chunk))
            done, now, is_cut = done + len(chunk), time.monotonic(), size not in (_FIRST_CHUNK, _CHUNK)
            affordable = (
                len(posts) if deadline is None else int((deadline - now) * len(chunk) / max(1e-3, now - started))
            )
            size = max(0 if is_cut and done > _CHUNK else min(_CHUNK, affordable), FEWEST_ROWS - done)
            bar.total = min(len(posts), done + (max(size, affordable) if size > 0 else 0))
            bar.update(len(chunk))
    return done


def fit_dense(
    blueprint: FrozenHfnBlueprint, posts: Sequence[Post], targets: Tensor, groups: Tensor, earlier: EarlierModel | None
) -> tuple[dict[str, Tensor], list[Tensor], Tensor, dict[str, str]]:
    """The voters' weights, each one's held-out votes, which posts have photos, and the photos that were masked."""
    columns = [source.column(_split(posts)) for name, source in blueprint.inputs.items() if name != "ngrams"]
    batch = {name: values for column in columns for name, values in column.gather(torch.arange(len(posts))).items()}
    batch |= blueprint.ngrams.encode([Post("", "")] * len(posts))
    vectors, has_images = dense_vectors(batch, {field for field, _ in blueprint.voters.values()})
    weights: dict[str, Tensor] = {}
    votes = []
    for voter, (field, _) in blueprint.voters.items():
        rows = has_images if voter == "images" else torch.ones_like(has_images)
        held_out = torch.zeros_like(targets)
        if earlier:
            weight, bias = earlier.weights[f"voters.{voter}.weight"].T, earlier.weights[f"voters.{voter}.bias"]
            held_out[rows] = vectors[field][rows] @ weight + bias
            if voter != "answers":
                errors = earlier.errors(targets, held_out)[rows]
                more = _ridge_voter(vectors[field][rows], errors, groups[rows], may_abstain=True)
                weight, bias, held_out[rows] = weight + more[0], bias + more[1], held_out[rows] + more[2]
        elif voter == "answers":
            assert blueprint.answer_vectors is not None
            weight = blueprint.answer_vectors.T
            bias = -vectors[field].mean(dim=0) @ weight  # the model favours some words whatever the text
            held_out = vectors[field] @ weight + bias
        else:
            weight, bias, held_out[rows] = _ridge_voter(vectors[field][rows], targets[rows], groups[rows])
        weights |= {f"voters.{voter}.weight": weight.T, f"voters.{voter}.bias": bias}
        votes.append(held_out)
    return weights, votes, has_images, {file: cause for column in columns for file, cause in column.problems.items()}


def _ridge_voter(
    features: Tensor, targets: Tensor, groups: Tensor, may_abstain: bool = False
) -> tuple[Tensor, Tensor, Tensor]:
    """On standardized features. A vote is the gain over the classes' shares in the rows that made it."""
    _, numbers, sizes = groups.unique(return_inverse=True, return_counts=True)
    if len(sizes) < 3:
        return torch.zeros(features.size(1), targets.size(1)), torch.zeros(targets.size(1)), torch.zeros_like(targets)
    deviation = features.std(dim=0)
    scale = 1 / ((deviation + 0.01 * deviation.mean() + 1e-6) * features.size(1) ** 0.5)
    fit = fit_ridge(features * scale, targets, groups, may_abstain)
    of_group = torch.zeros(len(sizes), targets.size(1)).index_add_(0, numbers, targets)
    shares_without = ((targets.sum(dim=0) - of_group) / (len(targets) - sizes)[:, None])[numbers]
    return fit.weight * scale[:, None], fit.bias - targets.mean(dim=0), fit.held_out - shares_without
