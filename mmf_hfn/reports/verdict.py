"""What a run's score is worth, in a few plain lines."""

from collections.abc import Mapping, Sequence
from typing import Any

from mmf_hfn.utils.scores import Confusion, wilson_interval


def verdict(scores: Mapping[str, Any], confusion: Confusion, classes: Sequence[str], how: str, has_photos: bool) -> str:
    """`how` says which rows were scored."""
    accuracy, count = scores["accuracy"], scores["count"]
    low, high = wilson_interval(accuracy, count)
    lines = [f"Accuracy is {accuracy:.1%} (95% interval {low:.1%} to {high:.1%}), on {count:,} {how}."]
    if "earlier_accuracy" in scores:
        lines.append(f"The model that it started from scores {scores['earlier_accuracy']:.1%} on the same rows.")
    baselines = (
        f"Always answering '{classes[int(confusion.support.argmax())]}' scores {scores['majority_accuracy']:.1%}"
    )
    linear = f", and a linear model of n-grams {scores['linear_accuracy']:.1%}" if "linear_accuracy" in scores else ""
    lines.append(f"{baselines}{linear}.")
    if has_photos and "text_accuracy" in scores:
        gain = accuracy - scores["text_accuracy"]
        helped = "helped" if gain > (high - low) / 2 else "did not clearly help"
        lines.append(f"The photos {helped}: the text alone scores {scores['text_accuracy']:.1%}.")
    unused = confusion.counts.sum(axis=0) == 0
    if never := [
        f"'{name}'"
        for name, support, absent in zip(classes, confusion.support, unused, strict=True)
        if support and absent
    ]:
        lines.append(
            f"It never predicted {', '.join(never)}. More rows of that class, or --class-weights balanced, may help."
        )
    return "\n".join(lines)
