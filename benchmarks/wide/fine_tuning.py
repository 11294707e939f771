"""Fine-tuning all of BERT-base through `mmf_run`, against a plain loop padded to the config's 256 tokens."""

from pathlib import Path

import torch
from transformers import AutoModelForSequenceClassification, AutoTokenizer

from benchmarks.measure import DEVICE, best_seconds, mmf_run
from benchmarks.wide import synthetic

BATCH = 32
_SCALE = 20 if DEVICE.type == "cuda" else 1
CORPORA = {"tweets": (synthetic.TWEETS, 24 * BATCH * _SCALE), "reviews": (synthetic.REVIEWS, 12 * BATCH * _SCALE)}


def plain(encoder: Path, dtype: torch.dtype) -> float:
    """Posts/s. Padding makes every batch cost the same, whatever its texts."""
    model = AutoModelForSequenceClassification.from_pretrained(encoder, num_labels=5).train().to(DEVICE)
    tokenizer, optimizer = AutoTokenizer.from_pretrained(encoder), torch.optim.AdamW(model.parameters(), lr=2e-5)
    texts, labels = synthetic.texts(BATCH, synthetic.REVIEWS), torch.arange(BATCH, device=DEVICE) % 5
    batch = tokenizer(texts, padding="max_length", truncation=True, max_length=256, return_tensors="pt")

    def update() -> None:
        optimizer.zero_grad()
        with torch.autocast(DEVICE.type, torch.bfloat16, enabled=dtype == torch.bfloat16):
            model(**batch.to(DEVICE), labels=labels).loss.backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimizer.step()

    return BATCH / best_seconds(update, tries=_SCALE)


def table(work: Path) -> list[list[str]]:
    encoder = synthetic.text_encoder(work / "bert")
    ours = {}
    for name, (lengths, posts) in CORPORA.items():
        options = [
            "config=projects/hfn/configs/text_classifier/yelp.yaml",
            f"dataset_config.yelp.data_dir={synthetic.write_yelp(work / name, posts, lengths)}",
            f"model_config.text_classifier.text_encoder={encoder}",
            "training.max_epochs=1",
            "run_type=train_val",
        ]
        results, cost = mmf_run(options, work, f"run-{name}")
        seconds = results["training"]["seconds"] - results["training"]["seconds_validating_and_saving"]
        ours[f"mmf_run, {posts:,} {name}"] = posts / seconds, f"{cost.peak_megabytes:,}"
    rates = {"plain float32": (plain(encoder, torch.float32), "")}
    if DEVICE.type == "cuda":
        rates["plain bfloat16"] = plain(encoder, torch.bfloat16), ""
    baseline = rates["plain float32"][0]
    rows = [[name, f"{rate:,.2f}", f"{rate / baseline:.1f}x", peak] for name, (rate, peak) in (rates | ours).items()]
    return [["", "posts/s", "ratio", "peak MB"], *rows]
