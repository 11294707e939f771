import os
import pty
import re
import subprocess
import sys
import termios
from contextlib import suppress

from tests.support.command import QUICK, SCRIPTS, TOY


def test_results_hold_the_scores_and_what_is_needed_to_trust_them(finished):
    results = finished.results
    scores = {"accuracy", "macro_f1", "weighted_f1", "count", "fusion_accuracy", "text_accuracy", "image_accuracy"}
    assert scores <= results["val"].keys() & results["test"].keys()
    assert (results["seed"], results["test"]["count"]) == (1, 81)
    assert results["versions"]["mmf"].startswith("1.0.0rc")
    assert len(set(results["data_fingerprint"].values())) == 3
    assert re.search(
        rf"\naccuracy +{results['val']['accuracy']:.4f} +{results['test']['accuracy']:.4f}\n", finished.output
    )


def test_a_run_prints_little_and_logs_everything(run, finished):
    assert len(finished.output.splitlines()) < 25
    assert "warning" not in finished.output.lower()
    log = (finished.folder / "train.log").read_text()
    assert "val/hfn_demo/hfn_decision" in log
    assert "val/hfn_demo/hfn_similarity" in log
    own = run(TOY).succeeded().output
    assert "The toy model is built" in own
    assert "The toy model has a warning" in own


def test_a_terminal_shows_the_time_left(tmp_path):
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (24, 120))
    command = [SCRIPTS / "mmf_run", *TOY, "training={max_updates: 100000, evaluation_interval: 100000}"]
    with subprocess.Popen(command, cwd=tmp_path, stdout=theirs, stderr=theirs) as process:
        os.close(theirs)
        shown, pattern = b"", rb"Training: .*\d+/100000 \[\d\d:\d\d<[\d:]+.*epoch \d+, loss"
        with suppress(OSError):
            while not re.search(pattern, shown):
                shown += os.read(ours, 1000)
        process.kill()
    assert re.search(pattern, shown), shown


def test_tensorboard_on_request(run):
    from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

    done = run([*QUICK, "training.tensorboard=true"]).succeeded()
    [events] = done.folder.rglob("events.out.*")
    assert [event.step for event in EventAccumulator(str(events)).Reload().Scalars("val/hfn_demo/accuracy")][:2] == [
        5,
        10,
    ]


def test_predict_can_be_called_from_python(copy_of_finished, tmp_path):
    options = [*QUICK, "env.save_dir=run"]
    program = f"import mmf_hfn; from mmf_cli.predict import predict; predict({options!r})"
    subprocess.run([sys.executable, "-c", program], cwd=tmp_path, check=True)
    assert len(copy_of_finished.predictions) == 81
