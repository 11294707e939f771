"""The frozen encoders as prediction calls them, against this machine's rate on one large matrix product."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import torch
from torch.utils.flop_counter import FlopCounterMode

from benchmarks.measure import DEVICE, best_seconds
from benchmarks.wide import synthetic
from mmf_hfn.corpora import Post
from mmf_hfn.features.image_encoder import ImageEncoder
from mmf_hfn.features.inputs import Workspace
from mmf_hfn.features.text_encoder import TextEncoder
from mmf_hfn.features.text_inputs import TextStates, Tokens
from mmf_hfn.nn.precision import compute_dtype
from mmf_hfn.utils.memory import reuse_freed_memory

DTYPE = compute_dtype("auto", DEVICE)
IMAGE_ENCODERS = {"ResNet-50": "resnet50", "VGG16": "vgg16", "CLIP ViT-B/32": "vit_base_patch32_clip_quickgelu_224"}
_SCALE = 16 if DEVICE.type == "cuda" else 1


def _text_work(encoder: TextEncoder, work: Path, lengths: synthetic.Lengths, count: int) -> tuple[Callable, int]:
    """The operations are those that the texts need: padding earns nothing."""
    posts = [Post("", text) for text in synthetic.texts(count, lengths)]
    source = TextStates(Tokens(encoder, 256, Workspace(work, DEVICE)), DTYPE)
    layers, width = 12, encoder.width
    sizes = map(len, encoder.tokenize(posts, 256))
    return partial(source.encode, posts), sum(layers * n * width * (24 * width + 4 * n) for n in sizes)


def _image_work(architecture: str, work: Path, photos: list[Path]) -> tuple[Callable, int]:
    encoder = ImageEncoder.obtain(str(synthetic.image_encoder(work / architecture, architecture)), work)
    pixels, plain = [encoder.read(photo) for photo in photos], encoder.load(torch.float32, DEVICE)
    with FlopCounterMode(display=False) as counter:
        plain(pixels[:1])
    return partial(encoder.load(DTYPE, DEVICE), pixels), len(pixels) * counter.get_total_flops()


def table(work: Path) -> list[list[str]]:
    reuse_freed_memory()
    side = 8192 if DEVICE.type == "cuda" else 2048
    square = torch.randn(side, side, dtype=DTYPE, device=DEVICE)
    peak = 2 * side**3 / best_seconds(lambda: square @ square.T, tries=10)
    rows = [["", "items/s", "GFLOP/s", "share"], [f"matrix product, {DTYPE}", "", f"{peak / 1e9:,.0f}", "100%"]]

    def add(name: str, count: int, encode: Callable, operations: int) -> None:
        seconds = best_seconds(encode)
        rate = operations / seconds
        rows.append([name, f"{count / seconds:,.0f}", f"{rate / 1e9:,.0f}", f"{rate / peak:.0%}"])

    bert = TextEncoder.obtain(str(synthetic.text_encoder(work / "bert")), work)
    for name, lengths, count in (
        ("tweets", synthetic.TWEETS, 256 * _SCALE),
        ("reviews", synthetic.REVIEWS, 64 * _SCALE),
    ):
        add(f"BERT-base, {name}", count, *_text_work(bert, work, lengths, count))
    photos = synthetic.write_photos(work, 16 * _SCALE, (320, 240))
    for name, architecture in IMAGE_ENCODERS.items():
        add(name, len(photos), *_image_work(architecture, work, photos))
    return rows
