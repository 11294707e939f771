"""HFN's second stage through `mmf_run`, against plain float32 PyTorch, at Yelp's shapes.

    python -m benchmarks.fusion YELP_FOLDER

Review lengths are real. The states come from BERT's tokenizer and a random encoder of BERT's
width, and the photo features are random: their values do not change the time.
"""

import sys
import tempfile
import time
from pathlib import Path

import torch
from torch.nn import functional
from transformers import AutoTokenizer, BertConfig, BertModel

from benchmarks.measure import machine, mmf_run
from benchmarks.plain_hfn import plain_decisions, plain_loss
from benchmarks.yelp_stand_in import arrange
from mmf_hfn.corpora import Split
from mmf_hfn.corpora.yelp import Yelp
from mmf_hfn.features.inputs import Workspace
from mmf_hfn.inference.model_folder import load_model
from mmf_hfn.memory import reuse_freed_memory
from mmf_hfn.reports.table import text_table

BATCH, TOKENS = 128, 256
DEVICE = torch.device("cuda" if torch.cuda.is_available() else "cpu")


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


def plain(work: Path, updates: int) -> float:
    """Reviews/s on the states that the float32 run cached, after two updates to warm up."""
    blueprint, network = load_model(work / "usual-float32/model", DEVICE)
    blueprint = type(blueprint)(blueprint.settings, blueprint.classes, Workspace(work / "cache/mmf_hfn", DEVICE))
    split = Split(Yelp(work / "usual"), "train")
    columns = [source.column(split) for source in blueprint.inputs.values()]
    labels = torch.tensor([post.label for post in split])
    optimizer = torch.optim.AdamW(network.parameters(), lr=2e-5, weight_decay=10)

    for update in range(-3, updates):
        if update == 0:
            started = time.perf_counter()
        posts = torch.randperm(len(labels))[:BATCH]
        batch = {name: field.to(DEVICE) for column in columns for name, field in column.gather(posts).items()}
        tokens, mask = batch["text_states"], batch["input_mask"]
        if short := TOKENS - mask.size(1):
            tokens, mask = functional.pad(tokens, (0, 0, 0, short)), functional.pad(mask, (0, short))
        final, three = plain_decisions(network.head, tokens, mask, batch["image_features"])
        if not network.training:  # the first batch shows that both compute the same
            torch.testing.assert_close(final, network(batch)["scores"].exp(), atol=1e-4, rtol=0)
            network.train()
            continue
        optimizer.zero_grad()
        loss = plain_loss(final, three, labels[posts].to(DEVICE))
        loss.backward()
        optimizer.step()
        loss.item()
    return updates * BATCH / (time.perf_counter() - started)


def main(source: Path, work: Path) -> None:
    BertModel(BertConfig(num_hidden_layers=0)).save_pretrained(work / "encoder")
    AutoTokenizer.from_pretrained("google-bert/bert-base-uncased").save_pretrained(work / "encoder")
    usual = arrange(source, work / "usual", held_out=64)
    tenfold = arrange(source, work / "tenfold", held_out=64, copies=10)

    runs = {
        f"mmf_run, float32, {usual:,} reviews": ours(work, "usual", usual, 5, "float32"),
        f"mmf_run, defaults, {usual:,} reviews": ours(work, "usual", usual, 10, "auto"),
        f"mmf_run, defaults, {tenfold:,} reviews": ours(work, "tenfold", tenfold, 1, "auto"),
    }
    baseline = plain(work, updates=20)
    reuse_freed_memory()
    rates = {"plain float32": baseline, "plain float32, with our allocator setting": plain(work, updates=20)}

    rows = [[name, f"{rate:,.0f}", f"{rate / baseline:.1f}x", ""] for name, rate in rates.items()]
    rows += [[name, f"{rate:,.0f}", f"{rate / baseline:.1f}x", f"{peak:,}"] for name, (rate, peak) in runs.items()]
    print(machine())
    print(text_table([["", "reviews/s", "ratio", "peak MB"], *rows]))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(sys.argv[1]), Path(folder))
