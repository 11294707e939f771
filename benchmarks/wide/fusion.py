"""HFN's second stage through `mmf_run`, against the same equations in plain PyTorch, at Yelp's shapes."""

import time
from pathlib import Path

import torch
from torch.nn import functional

from benchmarks.measure import DEVICE, mmf_run
from benchmarks.wide import synthetic
from benchmarks.wide.plain_hfn import plain_decisions, plain_loss
from mmf_hfn.corpora import Split
from mmf_hfn.corpora.yelp import Yelp
from mmf_hfn.features.inputs import Workspace
from mmf_hfn.inference.model_folder import load_model

BATCH, TOKENS = 128, 256
USUAL = 2_200


def ours(work: Path, data: str, posts: int, epochs: int, precision: str) -> tuple[float, int]:
    """Reviews/s of the whole training loop, with its one validation and checkpoint; and peak MB."""
    options = [
        "config=projects/hfn/configs/yelp.yaml",
        f"dataset_config.yelp.data_dir={work / data}",
        f"model_config.hfn={{text_encoder: {work / 'encoder'}, text_training: frozen, precision: {precision}}}",
        f"training={{max_epochs: {epochs}, evaluation_interval: 1000000}}",
    ]
    results, cost = mmf_run(options, work, f"{data}-{precision}")
    return posts * epochs / results["training"]["seconds"], cost.peak_megabytes


def plain(work: Path, dtype: torch.dtype, updates: int = 10) -> float:
    """Reviews/s on the states that the float32 run cached, after two updates to warm up."""
    blueprint, network = load_model(work / "usual-float32/model", DEVICE)
    blueprint = type(blueprint)(blueprint.settings, blueprint.data, Workspace(work / "cache/mmf_hfn", DEVICE))
    split = Split(Yelp(work / "usual"), "train")
    columns = [source.column(split) for source in blueprint.inputs.values()]
    labels = torch.tensor([post.label for post in split])
    optimizer = torch.optim.AdamW(network.parameters(), lr=2e-5, weight_decay=10)

    for update in range(-3, updates):
        if update == 0:
            started = time.perf_counter()
        posts = torch.randperm(len(labels))[:BATCH]
        batch = {name: field.to(DEVICE) for column in columns for name, field in column.gather(posts).items()}
        for column in columns:
            batch |= column.finish(batch)
        tokens, mask = batch["text_states"], batch["input_mask"]
        if short := TOKENS - mask.size(1):
            tokens, mask = functional.pad(tokens, (0, 0, 0, short)), functional.pad(mask, (0, short))
        with torch.autocast(DEVICE.type, torch.bfloat16, enabled=network.training and dtype == torch.bfloat16):
            final, three = plain_decisions(network.head, tokens, mask, batch["image_features"])
        if not network.training:  # the first batch shows that both compute the same
            torch.testing.assert_close(final, network(batch)["scores"].exp(), atol=1e-4, rtol=0)
            network.train()
            continue
        optimizer.zero_grad()
        loss = plain_loss(final.float(), three.float(), labels[posts].to(DEVICE))
        loss.backward()
        optimizer.step()
        loss.item()
    return updates * BATCH / (time.perf_counter() - started)


def table(work: Path) -> list[list[str]]:
    synthetic.text_encoder(work / "encoder", num_hidden_layers=0)
    synthetic.write_yelp(work / "usual", USUAL)
    synthetic.write_yelp(work / "tenfold", 10 * USUAL)
    runs = {
        f"mmf_run, float32, {USUAL:,} reviews": ours(work, "usual", USUAL, 3, "float32"),
        f"mmf_run, defaults, {USUAL:,} reviews": ours(work, "usual", USUAL, 10, "auto"),
        f"mmf_run, defaults, {10 * USUAL:,} reviews": ours(work, "tenfold", 10 * USUAL, 2, "auto"),
    }
    rates = {"plain float32": plain(work, torch.float32), "plain bfloat16": plain(work, torch.bfloat16)}
    baseline = rates["plain float32"]
    rows = [[name, f"{rate:,.0f}", f"{rate / baseline:.1f}x", ""] for name, rate in rates.items()]
    rows += [[name, f"{rate:,.0f}", f"{rate / baseline:.1f}x", f"{peak:,}"] for name, (rate, peak) in runs.items()]
    return [["", "reviews/s", "ratio", "peak MB"], *rows]
