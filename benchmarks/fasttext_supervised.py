"""fastText's default supervised model, trained in a process of its own."""

import os
import subprocess
import sys
from pathlib import Path
from typing import Any

import fasttext


def trained_fasttext(examples: Path, ngrams: int, threads: int) -> Any:
    """With under ten threads it initialises only part of its table, so the allocator is told to zero the rest."""
    command = [sys.executable, "-m", __name__, str(examples), str(ngrams), str(threads)]
    subprocess.run(command, env=os.environ | {"MALLOC_PERTURB_": "255"}, check=True)
    return fasttext.load_model(f"{examples}.bin")


if __name__ == "__main__":
    file, ngrams, threads = sys.argv[1:]
    fasttext.train_supervised(file, wordNgrams=int(ngrams), thread=int(threads), verbose=0).save_model(f"{file}.bin")
