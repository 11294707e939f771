"""Writing an exported folder, and checking it against its original."""

import logging
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import onnxscript  # noqa: F401
import torch
from PIL import Image
from torch import nn

from mmf_hfn.corpora import Post
from mmf_hfn.corpora.post import Features
from mmf_hfn.errors import UserError
from mmf_hfn.exporting.graph import Graph, PhotoGraph
from mmf_hfn.features.frozen_encoder import TYPICAL_TEXTS
from mmf_hfn.features.image_inputs import ImageFeatures
from mmf_hfn.inference.arrays import Arrays, text_input
from mmf_hfn.inference.manifest import MANIFEST, opened_manifest, write_manifest
from mmf_hfn.inference.model_folder import load_model
from mmf_hfn.inference.onnx_runtime import GRAPH, PHOTO_GRAPH
from mmf_hfn.inference.predictor import load
from mmf_hfn.utils.files import atomic, remove
from mmf_hfn.utils.progress import log

TOLERANCES = {"int8": 0.02, "float32": 0.001}
"""Of the mean, over the posts that are checked, of the largest change in a probability."""


def export_onnx(source: Path, target: Path, precision: str | None = None) -> None:
    """In int8 if the results hold, and else in float32, unless `precision` chooses."""
    _refuse_to_replace(target)
    with atomic(target) as draft:
        for kind in [precision] if precision else TOLERANCES:
            log.info("Exporting in %s. For a large encoder, this takes a minute or two.", kind)
            remove(draft)
            draft.mkdir()
            posts = _write(source, draft, kind)
            exact = load(source, "cpu", kind if kind == "float32" else None).predict_proba(posts)
            gap = float(np.abs(load(draft).predict_proba(posts) - exact).max(axis=1).mean())
            log.info(
                "On %d synthetic posts, a probability differs from the original's by %.4f on average.", len(posts), gap
            )
            if gap <= TOLERANCES[kind]:
                break
        else:
            raise UserError(
                f"The exported model differs from {source} by more than {TOLERANCES[kind]}, so it was not kept."
            )
    log.info("Wrote %s: %.0f MB", target, sum(file.stat().st_size for file in target.rglob("*")) / 1e6)


def _refuse_to_replace(target: Path) -> None:
    if (target / MANIFEST).is_file():
        with opened_manifest(target) as manifest:
            present = {file.relative_to(target).as_posix() for file in target.rglob("*") if file.is_file()}
            if "runtime" in manifest and present <= {MANIFEST, *manifest["files"]}:
                return
    if target.is_file() or any(target.glob("*")):
        raise UserError(f"--out is {target}, which holds something else than an exported model. Choose another folder.")


def _write(source: Path, folder: Path, precision: str) -> list[Post]:
    """Returns posts that this model can read."""
    blueprint, network = load_model(source, torch.device("cpu"), "float32")
    if obstacle := blueprint.why_not_exportable():
        raise UserError(f"{source} cannot be exported: {obstacle}.")
    dtype, images = getattr(torch, precision), blueprint.inputs.get("images")
    graph = Graph(blueprint, network, dtype, folder)
    inputs, posts = (
        [part.described for part in graph.parts],
        _synthetic_posts(images, bool(blueprint.data.reads_target)),
    )
    texts = [text_input(folder, described) for described in inputs if described["kind"] != "photos"]
    arrays = {name: values for text in texts for name, values in text.arrays(posts[:3]).items()}
    if isinstance(images, ImageFeatures):
        arrays |= {
            "image_features": np.ones((3, 2, images.width or 1), np.float32),
            "image_mask": np.ones((3, 2), bool),
        }
        if images.encoder:
            pixels = np.zeros((2, images.encoder.crop.side, images.encoder.crop.side, 3), np.uint8)
            _save(PhotoGraph(images.encoder, dtype), {"pixels": pixels}, "features", folder / PHOTO_GRAPH)
    _save(graph, arrays, "scores", folder / GRAPH)
    about = {
        "runtime": "onnx",
        "model": blueprint.name,
        "precision": precision,
        "posts_per_batch": blueprint.posts_per_prediction,
    }
    write_manifest(folder, about | blueprint.data.for_prediction() | {"inputs": inputs})
    return (
        posts
        if not blueprint.data.layout or "images" in blueprint.data.layout.columns
        else [Post(p.id, p.text, target=p.target) for p in posts]
    )


def _save(graph: nn.Module, arrays: Arrays, output: str, file: Path) -> None:
    free = {
        name: dict.fromkeys(range(1 if name == "pixels" else min(2, a.ndim)), torch.export.Dim.DYNAMIC)
        for name, a in arrays.items()
    }
    for name in ("torch.onnx", "onnxscript", "onnx_ir"):  # they report each step that they skip
        logging.getLogger(name).setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"), torch.no_grad():
        tensors = {name: torch.from_numpy(values) for name, values in arrays.items()}
        names: dict[str, Any] = {"input_names": list(arrays), "output_names": [output]}
        program = torch.onnx.export(
            graph.eval(),
            kwargs={"arrays": tensors},
            dynamic_shapes={"arrays": free},
            opset_version=20,
            verbose=False,
            **names,
        )
    assert program
    for node in program.model.graph.all_nodes():
        node.metadata_props.clear()  # stack traces, with this machine's paths
    program.save(file, external_data=True)


def _synthetic_posts(images: object, with_target: bool) -> list[Post]:
    """Texts of several lengths, with up to two photos of coloured blotches."""
    generator = np.random.default_rng(0)

    def photo() -> Image.Image | Features:
        if isinstance(images, ImageFeatures) and not images.encoder:
            return Features("noise", generator.random(images.width or 1))
        return Image.fromarray(generator.integers(256, size=(6, 8, 3), dtype=np.uint8)).resize((320, 240))

    texts = [" ".join(generator.choice(TYPICAL_TEXTS, 1 + number % 4).tolist()) for number in range(24)]
    photos = [tuple(photo() for _ in range(number % 3 * bool(images))) for number in range(len(texts))]
    return [Post("", text, own, target="soup" * with_target) for text, own in zip(texts, photos, strict=True)]  # type: ignore[arg-type]
