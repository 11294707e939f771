"""A picture of the semantic-sentiment space."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.transforms import Bbox
from numpy.typing import NDArray
from sklearn.manifold import TSNE

from mmf_hfn.errors import UserError, one_of
from mmf_hfn.utils.files import atomic

_FREQUENT, _POLAR = 300, 200
_POOL = 3000


def plot_words(
    words: Sequence[str],
    vectors: NDArray[np.float32],
    polarities: NDArray[np.float32],
    ends: tuple[str, str],
    file: Path,
) -> None:
    """Lay out the commonest and the most polar words by t-SNE, coloured by polarity.

    `words` are in order of frequency, and `ends` names the negative and the positive direction.
    """
    kind = one_of("picture format", file.suffix.lower(), (".png", ".svg", ".pdf"))[1:]
    pool = np.array([place for place, word in enumerate(words[:_POOL]) if word.isalpha()], int)
    strongest = pool[np.argsort(-np.abs(polarities[pool]))[:_POLAR]]
    shown = np.array([*dict.fromkeys([*strongest, *pool[:_FREQUENT]])])
    if len(shown) < 5:
        raise UserError("The model knows too few words to plot.")
    layout = TSNE(metric="cosine", perplexity=min(20, len(shown) / 3), init="random", random_state=0)
    places, reach = layout.fit_transform(vectors[shown]), np.quantile(np.abs(polarities[shown]), 0.95)

    figure = Figure(figsize=(14, 10), layout="constrained")
    FigureCanvasAgg(figure)
    axes = figure.subplots()
    axes.set_axis_off()
    dots = axes.scatter(
        places[:, 0], places[:, 1], c=polarities[shown], cmap="coolwarm_r", vmin=-reach, vmax=reach, s=34
    )
    figure.colorbar(dots, shrink=0.5).set_label(f"log-odds of {ends[1]} against {ends[0]}", parse_math=False)
    figure.draw_without_rendering()
    taken: list[Bbox] = []
    for place, point in zip(shown, places, strict=True):
        label = axes.annotate(words[place], point, (3, 2), textcoords="offset points", fontsize=8, in_layout=False)
        if label.get_window_extent().count_overlaps(taken):
            label.remove()
        else:
            taken.append(label.get_window_extent())
    with atomic(file) as draft:
        figure.savefig(draft, format=kind, dpi=110)
