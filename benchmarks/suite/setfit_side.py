"""SetFit with its default training, on the working folder's train.csv and test.csv. It runs in its own environment."""

import json
import time
from pathlib import Path

started = time.perf_counter()

import pandas as pd  # noqa: E402
from datasets import Dataset  # noqa: E402
from setfit import SetFitModel, Trainer, TrainingArguments  # noqa: E402

train, test = (pd.read_csv(f"{name}.csv", dtype=str, keep_default_na=False) for name in ("train", "test"))
model = SetFitModel.from_pretrained("sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2")
arguments = TrainingArguments(report_to="none", save_strategy="no", show_progress_bar=False)
Trainer(model=model, args=arguments, train_dataset=Dataset.from_pandas(train)).train()
seconds = time.perf_counter() - started
accuracy = (test.label == list(model.predict(test.text.tolist()))).mean()
Path("setfit.json").write_text(json.dumps({"SetFit": 100 * accuracy, "SetFit, seconds": seconds}))
