"""The sentiment cost and its gradients for a run of posts, in one thread."""

import math

from mmf_hfn.nn.kernels.compiling import ONE, ZERO, Array, inner


@inner
def _sentiment(
    logits: Array, post_logits: Array, label: int, weight: float, size: int, overhang: bool,
    out: tuple[Array, Array, Array], work: Array,
) -> tuple[float, int]:  # fmt: skip
    """One post's summed cost and its number of labelled windows.

    Adds its mean logits, and the cost's gradients by word and by post, to `out`.
    """
    means, word_gradients, post_gradient = out
    length, outputs = logits.shape
    span = min(size, length)
    margin = max(0, span - 1) if overhang else 0
    windows = length - span + 1 + 2 * margin
    scores = work[:windows]  # window w ends at the word w + lead; its scores become its errors
    lead = span - 1 - margin
    for o in range(outputs):
        running, total = post_logits[o], ZERO
        for t in range(lead):
            running += logits[t, o]
        for w in range(windows):
            running += logits[w + lead, o] if 0 <= w + lead < length else ZERO
            running -= logits[w - margin - 1, o] if w > margin else ZERO
            scores[w, o] = running
            total += running
        means[o] = total / windows
    if label < 0:
        return 0.0, 0

    cost, product = 0.0, 1.0  # one logarithm serves many windows
    first = 1 if outputs == 1 else 0  # with one logit, the first class has the fixed logit 0
    for w in range(windows):
        if first:
            small = math.exp(-abs(scores[w, 0]))
            cost += max(-scores[w, 0] if label else scores[w, 0], ZERO)
            total = ONE + small
            scores[w, 0] = ONE if scores[w, 0] > 0 else small
        else:
            top, total = scores[w, 0], ZERO
            for o in range(outputs):
                top = max(top, scores[w, o])
            cost += top - scores[w, label]
            for o in range(outputs):
                scores[w, o] = math.exp(scores[w, o] - top)
                total += scores[w, o]
        for o in range(outputs):
            scores[w, o] = weight * (scores[w, o] / total - (ONE if o + first == label else ZERO))
            post_gradient[o] += scores[w, o]
        product *= total
        if product > 1e100 or w == windows - 1:
            cost, product = cost + math.log(product), 1.0

    for o in range(outputs):
        covering = ZERO
        for t in range(-margin, length):
            covering += scores[t + margin, o] if t + margin < windows else ZERO
            covering -= scores[t - lead - 1, o] if t > lead else ZERO
            if t >= 0:
                word_gradients[t, o] = covering
    return weight * cost, windows


@inner
def sentiment_of_posts(
    offsets: Array, word_logits: Array, post_logits: Array, labels: Array, weights: Array, size: int, overhang: bool,
    means: Array, word_gradients: Array, post_gradients: Array, work: Array,
) -> tuple[float, int]:  # fmt: skip
    total, labelled = 0.0, 0
    for post in range(len(labels)):
        start, end = offsets[post], offsets[post + 1]
        out = (means[post], word_gradients[start:end], post_gradients[post])
        cost, windows = _sentiment(
            word_logits[start:end], post_logits[post], labels[post], weights[post], size, overhang, out, work
        )
        total, labelled = total + cost, labelled + windows
    return total, labelled
