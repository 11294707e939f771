"""Running a command, and saying what it cost."""

import json
import os
import platform
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import psutil
import torch

DEVICE = torch.device("cuda" if torch.cuda.is_available() else "cpu")


@dataclass
class Cost:
    seconds: float
    peak_megabytes: int
    """Of the command and its children. On Linux it leaves out the page cache."""


def measure(words: list[str], cache: Path) -> Cost:
    """The first word is a program of this environment, or a whole path."""
    command = [str(Path(sys.executable).parent / words[0]), *words[1:]]
    started, peak = time.perf_counter(), 0
    environment = os.environ | {"MMF_CACHE_DIR": str(cache)}
    with subprocess.Popen(command, env=environment, stdout=sys.stderr) as process:
        watched = psutil.Process(process.pid)
        while process.returncode is None:
            peak = max(peak, _kilobytes(watched))
            with suppress(subprocess.TimeoutExpired):
                process.wait(0.1)
    if process.returncode:
        sys.exit(f"{' '.join(command)} failed")
    return Cost(time.perf_counter() - started, peak // 1024)


def _kilobytes(process: psutil.Process) -> int:
    with suppress(psutil.Error):
        return sum(_anonymous(member) for member in (process, *process.children(recursive=True))) // 1024
    return 0


def _anonymous(process: psutil.Process) -> int:
    memory = process.memory_info()
    return memory.rss - getattr(memory, "shared", 0)


def mmf_run(options: list[str], work: Path, name: str) -> tuple[dict[str, Any], Cost]:
    """The results and the cost of a run in `work / name`, with its cache in `work / "cache"`."""
    cost = measure(["mmf_run", *options, f"env.save_dir={work / name}"], work / "cache")
    return json.loads((work / name / "results.json").read_text()), cost


def best_seconds(work: Callable[[], object], tries: int = 3) -> float:
    """After one call to warm up."""
    times = []
    for _ in range(1 + tries):
        started = time.perf_counter()
        work()
        if DEVICE.type == "cuda":
            torch.cuda.synchronize()
        times.append(time.perf_counter() - started)
    return min(times[1:])


def machine() -> str:
    if DEVICE.type == "cuda":
        return f"{torch.cuda.get_device_name()}, torch {torch.__version__}"
    features = torch.backends.cpu.get_cpu_capability()
    return f"{platform.machine()} ({features}), {torch.get_num_threads()} threads, torch {torch.__version__}"
