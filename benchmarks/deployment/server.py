"""`mmf_hfn serve`, on loopback."""

import http.client
import json
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path
from statistics import median

import psutil

import mmf_hfn
from benchmarks.deployment.models import Models

CLIENTS, LOAD = 16, 100_000
MALFORMED = ("{", '{"posts": [{"text": 3}]}', '{"posts": [{"images": ["a.jpg"]}]}', "[]")


@contextmanager
def _serving(folder: Path, *options: str) -> Iterator[tuple[int, psutil.Process]]:
    command = [Path(sys.executable).with_name("mmf_hfn"), "serve", folder, "--port=0", *options]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            yield int(server.stderr.readline().rpartition(":")[2]), psutil.Process(server.pid)
        finally:
            server.terminate()


def _client(port: int, bodies: Sequence[str]) -> list[tuple[int, float]]:
    """Each request's status and seconds."""
    answers = []
    with closing(http.client.HTTPConnection("127.0.0.1", port, timeout=120)) as connection:
        for body in bodies:
            started = time.perf_counter()
            connection.request("POST", "/predict", body.encode(), {"Content-Type": "application/json"})
            (response := connection.getresponse()).read()
            answers.append((response.status, time.perf_counter() - started))
    return answers


def _together(port: int, bodies: Sequence[str]) -> tuple[Counter[int], float]:
    started = time.perf_counter()
    with ThreadPoolExecutor(CLIENTS) as clients:
        shares = clients.map(partial(_client, port), (bodies[number::CLIENTS] for number in range(CLIENTS)))
        statuses = Counter(status for share in shares for status, _ in share)
    return statuses, len(bodies) / (time.perf_counter() - started)


def _body(text: str) -> str:
    return json.dumps({"posts": [{"text": text}]})


def batching(models: Models) -> list[list[str]]:
    """The default model, on tweets with no photo."""
    folder, texts, rows = models.trained("default"), [post.text for post in models.posts("test", 320)], []
    for name, options in {"batching": [], "no batching": ["--batch-size=1"]}.items():
        with _serving(folder, *options) as (port, _):
            alone = median(seconds for _, seconds in _client(port, [*map(_body, texts[:60])]))
            statuses, rate = _together(port, [*map(_body, texts)])
        assert statuses == {200: len(texts)}
        rows.append([name, f"{rate:.1f}", f"{1000 * alone:.1f}"])
    model, times = mmf_hfn.load(folder), []
    for text in texts[:60]:
        started = time.perf_counter()
        model.predict(text=text)
        times.append(time.perf_counter() - started)
    return [
        ["", f"requests/s from {CLIENTS} clients", "one client, ms"],
        *rows,
        ["the library", "", f"{1000 * median(times):.1f}"],
    ]


def load(models: Models) -> list[list[str]]:
    """`cbow_lr`, with one request in ten malformed."""
    texts, rows = [post.text for post in models.posts("test", 320)], []
    bodies = [MALFORMED[n // 10 % 4] if n % 10 == 0 else _body(texts[n % 320]) for n in range(LOAD // 4)]
    with _serving(models.trained("cbow_lr")) as (port, server):
        for quarter in range(1, 5):
            statuses, rate = _together(port, bodies)
            rows.append(
                [
                    f"{quarter * len(bodies):,}",
                    f"{dict(statuses)}",
                    f"{rate:,.0f}",
                    f"{server.memory_info().rss / 2**20:.0f}",
                ]
            )
    return [["requests so far", "statuses", "requests/s", "MB"], *rows]
