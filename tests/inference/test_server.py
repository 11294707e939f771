"""`mmf_hfn serve`, on loopback."""

import asyncio
import base64
import contextlib
import http.client
import json
import re
import subprocess
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import mmf_hfn
from mmf_hfn.corpora import Post
from mmf_hfn.inference.runtime import Scored
from mmf_hfn.serving import batcher
from tests.support import command
from tests.support.corpora import write_photo


@contextlib.contextmanager
def serving(model):
    with subprocess.Popen(
        [command.SCRIPTS / "mmf_hfn", "serve", model, "--port=0"], stderr=subprocess.PIPE, text=True
    ) as process:
        try:
            process.port = int(re.fullmatch(r"Listening on http://127.0.0.1:(\d+)\n", process.stderr.readline())[1])
            yield process
        finally:
            process.kill()


def send(server, body=None, path="/predict", headers=()):
    connection = http.client.HTTPConnection("127.0.0.1", server.port, timeout=120)
    content = body if isinstance(body, bytes | None) else json.dumps({"posts": body})
    connection.request(
        "GET" if body is None else "POST", path, content, {"Content-Type": "application/json", **dict(headers)}
    )
    return connection


def answer(connection):
    with contextlib.closing(connection):
        response = connection.getresponse()
        return response.status, json.load(response)


@pytest.fixture(scope="module")
def server(finished):
    with serving(finished.folder / "model") as process:
        yield process


def test_it_answers_as_the_library_does_whatever_its_other_clients_send(server, finished, tmp_path):
    model, photo = mmf_hfn.load(finished.folder / "model"), write_photo(tmp_path / "a.png", 0)
    encoded = base64.b64encode(photo.read_bytes()).decode()
    good = [{"text": "Awful plum", "images": [encoded]}, {}]
    bad = [[{"images": [image]}] for image in (str(photo), "http://127.0.0.1/a.png", encoded[:80])]
    bad += [
        [{"text": 3}],
        [{"txet": "a"}],
        [{"text": "a", "target": "b"}],
        b"{",
        b'{"posts": [{"text": "\\ud83d"}], "\\ud83d": 1',
    ]
    with ThreadPoolExecutor(16) as clients:
        answers = list(clients.map(lambda body: answer(send(server, body)), [b for body in bad for b in (good, body)]))
    assert [status for status, _ in answers] == [200, 422] * len(bad)
    for _, found in answers[::2]:
        first, empty = found["predictions"]
        np.testing.assert_allclose(
            [*first["probabilities"].values()], model.predict_proba("Awful plum", [photo]), atol=0.02
        )
        assert first["probabilities"][first["label"]] == first["confidence"] == max(first["probabilities"].values())
        assert empty == {"label": None, "confidence": None, "probabilities": None}


def test_it_describes_itself_and_refuses_what_is_too_large(server):
    assert answer(send(server, path="/health"))[1]["classes"] == ["negative", "neutral", "positive"]
    assert "/predict" in answer(send(server, path="/openapi.json"))[1]["paths"]
    assert answer(send(server, b"", headers={"Content-Length": f"{2**30}"}))[0] == 413
    assert [answer(send(server, posts))[0] for posts in ([{"text": "a"}] * 257, [{"text": "a" * 100_001}])] == [
        413,
        413,
    ]


def test_on_sigterm_it_finishes_what_it_accepted_and_has_logged_no_text(server):
    waiting = [send(server, [{"text": f"secret {n} " * 100} for n in range(256)]) for _ in range(3)]
    for _ in range(3):  # these are answered only after the earlier requests were read
        answer(send(server, path="/health"))
    server.terminate()
    assert [len(answer(connection)[1]["predictions"]) for connection in waiting] == [256] * 3
    assert server.stderr.read() == ""


def test_requests_share_a_batch_a_failure_is_one_requests_and_a_full_queue_refuses(monkeypatch):
    sizes = []

    class Lengths:
        def score(self, posts):
            sizes.append(len(posts))
            return Scored(np.array([[1 / len(post.text)] for post in posts]))

    async def ask():
        queue = batcher.Batcher(Lengths(), 3, ThreadPoolExecutor(1))
        return await asyncio.gather(
            *(queue.score([Post("", "x" * n)]) for n in (1, 2, 4, 5, 0, 8)), return_exceptions=True
        )

    monkeypatch.setattr(batcher, "MAX_WAITING_POSTS", 5)
    *good, failed, refused = asyncio.run(ask())
    assert [scored.probabilities.item() for scored in good] == [1, 0.5, 0.25, 0.2]
    assert (type(failed), type(refused), sizes) == (ZeroDivisionError, batcher.Overloaded, [3, 2, 1, 1])
