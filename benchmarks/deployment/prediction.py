"""From raw texts and JPEGs to labels, against the same encoders in float32."""

import json
import os
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import timm
import torch
from PIL import Image
from safetensors.torch import load_file
from transformers import AutoModel, AutoTokenizer

import mmf_hfn
from benchmarks.deployment.models import Models
from benchmarks.measure import best_seconds, measure
from mmf_hfn.corpora import Post
from mmf_hfn.features.frozen_encoder import question_about
from mmf_hfn.fitting.plan import MULTILINGUAL

POSTS, BATCH = 128, 16
PIPELINE = f"from transformers import pipeline; print(pipeline('text-classification', '{MULTILINGUAL}')('Lovely soup'))"


def _plain_pytorch(folder: Path) -> Callable[[list[Post]], None]:
    """transformers and timm, in batches of like length. It stops at the features, which favours it."""
    parts = [
        (AutoTokenizer.from_pretrained(p), AutoModel.from_pretrained(p, dtype=torch.float32))
        for p in folder.glob("text_enc*")
    ]
    clip = timm.create_model(
        json.loads((folder / "image_encoder/encoder.json").read_text())["architecture"], num_classes=0
    ).eval()
    clip.load_state_dict(load_file(folder / "image_encoder/model.safetensors"))
    question = question_about(["0", "1", "2"])

    @torch.inference_mode()
    def encode(posts: list[Post]) -> None:
        for tokenizer, network in parts:
            answers = network.config.model_type == "t5"
            texts = sorted(
                (f"{p.text} {question}" if answers else p.text for p in posts), key=lambda t: len(tokenizer.encode(t))
            )
            for start in range(0, len(texts), BATCH):
                batch = tokenizer(texts[start : start + BATCH], padding=True, return_tensors="pt")
                network(
                    **batch,
                    **{"decoder_input_ids": 0 * batch["input_ids"][:, :1], "use_cache": False} if answers else {},
                )
        for start in range(0, len(posts), BATCH):
            photos = [
                Image.open(post.images[0]).convert("RGB").resize((224, 224)) for post in posts[start : start + BATCH]
            ]
            clip((torch.from_numpy(np.stack(photos)).permute(0, 3, 1, 2) / 255 - 0.45) / 0.27)

    return encode


def rate(models: Models) -> list[list[str]]:
    """ONNX Runtime cannot be held to AVX2, so it is left out where torch is."""
    folder, posts = models.trained("default"), models.posts("test", POSTS)
    sides = {
        "transformers and timm, float32": partial(_plain_pytorch, folder),
        "ours, int8": lambda: mmf_hfn.load(folder).predict,
    }
    if "ONEDNN_MAX_CPU_ISA" not in os.environ:
        for kind in ("float32", "int8"):
            sides[f"ONNX Runtime, our export, {kind}"] = partial(
                lambda f: mmf_hfn.load(f).predict, models.exported("default", kind)
            )
    rates = {name: POSTS / best_seconds(partial(side(), posts), tries=1) for name, side in sides.items()}
    best_peer = max(value for name, value in rates.items() if "float32" in name)
    return [
        ["", "posts/s", "ratio"],
        *([name, f"{value:.1f}", f"{value / best_peer:.2f}"] for name, value in rates.items()),
    ]


def cold_start(models: Models) -> list[list[str]]:
    """One row. The pipeline is offline, so that it asks no hub."""
    (table := models.work / "one.csv").write_text("text\nLovely soup\n")
    folders = {"exported": models.exported("one_encoder", "int8"), "not exported": models.trained("one_encoder")}
    commands = {"pipeline": ["python", "-c", f"import os; os.environ['HF_HUB_OFFLINE'] = '1'; {PIPELINE}"]}
    commands |= {
        name: ["mmf_hfn", "predict", str(f), str(table), f"--out={models.work / 'p.csv'}"]
        for name, f in folders.items()
    }
    seconds = {name: min(measure(words, models.work).seconds for _ in range(3)) for name, words in commands.items()}
    return [
        ["", "seconds", "ratio"],
        *([name, f"{s:.2f}", f"{seconds['pipeline'] / s:.1f}"] for name, s in seconds.items()),
    ]
