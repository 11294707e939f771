"""Resuming a prediction, sharing it among processes, and clearing the cache beside a job."""

import os
import subprocess
import sys

import pytest

from mmf_hfn.cli import commands
from mmf_hfn.inference.torch_runtime import TorchRuntime
from mmf_hfn.utils import cache
from tests.support import command


@pytest.fixture
def table(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "t.csv").write_text("text,images\n" + "".join(f"plum {n} was awful,\n" for n in range(1100)))
    return tmp_path / "t.csv"


def test_an_interrupted_prediction_resumes_and_redoes_only_what_changed(finished, table, tmp_path, monkeypatch):
    scored, score, stop = [], TorchRuntime.score, [3]

    def counted(runtime, posts):
        if len(scored) in stop:
            raise KeyboardInterrupt
        scored.append(posts[0].id)
        return score(runtime, posts)

    def predict(out):
        commands.predict(finished.folder / "model", "t.csv", out, with_input=False, precision=None)
        return (tmp_path / out).read_text()

    monkeypatch.setattr(TorchRuntime, "score", counted)
    monkeypatch.setattr(commands, "reuse_freed_memory", lambda: None)
    with pytest.raises(KeyboardInterrupt):
        predict("a.csv")
    with (tmp_path / ".a.csv.progress").open("a") as journal:
        journal.write('["cut sh')
    table.write_text(table.read_text().replace("plum 600 was awful", "plum 600 was perfect"))
    stop.clear()
    resumed = predict("a.csv")
    assert scored == ["1", "257", "513", "513", "769", "1025"]
    assert resumed == predict("b.csv")
    assert sorted(os.listdir()) == ["a.csv", "b.csv", "t.csv"]


def test_two_processes_write_what_one_does(finished, table, tmp_path):
    predict = [command.SCRIPTS / "mmf_hfn", "predict", finished.folder / "model", table, "--with-input"]
    torchrun = [
        command.SCRIPTS / "torchrun",
        "--rdzv-backend=c10d",
        "--rdzv-endpoint=127.0.0.1:0",
        "--local-addr=127.0.0.1",
    ]
    variables = os.environ | command.LOOPBACK | {"OMP_NUM_THREADS": "1"}
    subprocess.run(
        [*torchrun, "--nproc-per-node=2", "--no-python", *predict, "--out=two.csv"], env=variables, check=True
    )
    subprocess.run([*predict, "--out=one.csv"], env=variables, check=True)
    assert (tmp_path / "two.csv").read_text() == (tmp_path / "one.csv").read_text()


def test_clearing_the_cache_spares_what_a_live_job_uses(tmp_path):
    folder = tmp_path / "mmf_hfn"
    for entry in ("features/used", "features/idle", "vocabularies/words"):
        (folder / entry).mkdir(parents=True)
        (folder / entry / "values").write_bytes(bytes(2_000_000))
    program = "import sys, pathlib; from mmf_hfn.utils.cache import claim; f = pathlib.Path(sys.argv[1]);"
    program += "claim(f, f / 'features/used'); print(flush=True); input()"

    def cli(*options):
        variables = {"MMF_CACHE_DIR": str(tmp_path)}
        output = (
            command.run(["cache", *options], tmp_path, folder=None, program="mmf_hfn", env=variables).succeeded().output
        )
        return " ".join(output.split()), [
            e.name for part in ("features", "vocabularies") for e in cache.entries(folder, part)
        ]

    with subprocess.Popen(
        [sys.executable, "-c", program, folder], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as job:
        job.stdout.readline()
        assert "encoded texts and photos 2 4.0" in cli()[0]
        assert cli("--clear", "--all")[1] == ["used", "words"]
        job.kill()
    assert cli("--clear")[1] == ["words"]
    assert cli("--clear", "--all")[1] == []
