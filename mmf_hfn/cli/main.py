"""Argument parsing. Nothing slow is imported until a command runs."""

import argparse
import re
import signal
import sys
from collections.abc import Sequence
from typing import Any

from mmf_hfn import __version__
from mmf_hfn.errors import plain_errors

_TABLE = "a CSV, TSV, JSON, JSON Lines, Parquet, xlsx, xls or ods file"
_REMEMBERED = "Columns are given by name or by position from 1. These options default to those of the training table."


class _Once(argparse.Action):
    """argparse would keep the last of a repeated option, and drop the others."""

    def __call__(
        self, parser: argparse.ArgumentParser, found: argparse.Namespace, value: Any, option: Any = None
    ) -> None:
        given = vars(found).setdefault("given", set())
        if self.dest in given:
            parser.error(f"{option} is given more than once")
        given.add(self.dest)
        setattr(found, self.dest, value)


class _Parser(argparse.ArgumentParser):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.register("action", None, _Once)


def parse(argv: Sequence[str] | None) -> tuple[str, dict[str, Any]]:
    """The command, and its arguments by name."""
    parser = _parser()
    # Overrides may stand anywhere among the options, which a positional argument may not.
    parsed, rest = parser.parse_known_args(argv)
    arguments = vars(parsed)
    command = arguments.pop("command")
    arguments.pop("given", None)
    takes_overrides = command in ("train", "sweep")
    if stray := [word for word in rest if not takes_overrides or word.startswith("-") or "=" not in word]:
        parser.error(f"unrecognized arguments: {' '.join(stray)}")
    return command, arguments | ({"overrides": rest} if takes_overrides else {})


def main(argv: Sequence[str] | None = None) -> None:
    command, arguments = parse(argv)

    from mmf_hfn.cli import commands
    from mmf_hfn.utils.progress import show_messages

    show_messages()
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))  # so that drafts are removed
    with plain_errors("Interrupted."):
        getattr(commands, command)(**arguments)


def _parser() -> argparse.ArgumentParser:
    parser = _Parser("mmf_hfn", description="The sentiment of posts and reviews, from text and photos.")
    parser.add_argument("--version", action="version", version=f"mmf-hfn {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    train = commands.add_parser(
        "train", help="train a model on a table", epilog="Any of MMF's settings may follow, as key=value."
    )
    _add_table(train, training=True).add_argument("--label", metavar="COLUMN")
    train.add_argument("--out", metavar="FOLDER", help="default: run, run-2, ...")
    train.add_argument("--model", choices=("hfn", "cbow_lr", "cbow_da_lr"), help="default: hfn")
    train.add_argument("--from", dest="start_from", metavar="MODEL", help="a model folder to go on learning from")
    train.add_argument("--teacher", metavar="MODEL", help="a model folder that labels the rows which have no label")
    train.add_argument(
        "--preset", choices=("best", "fast"), help="no time limit, or 2 minutes; the default takes 10 at most"
    )
    train.add_argument("--classes", type=_names, metavar="A,B,...", help="the labels in order, lowest first")
    train.add_argument("--val", metavar="TABLE", help="to validate on; default: cross-validated or held out")
    train.add_argument("--test", metavar="TABLE", help="to score the model on")
    train.add_argument("--text-encoder", metavar="NAME", help="a Hugging Face name or a folder, to fine-tune")
    train.add_argument("--image-encoder", metavar="NAME", help="a timm name, torchvision/<name> or a folder")
    train.add_argument("--epochs", type=int, metavar="N", help="for hfn, this asks for fine-tuning")
    train.add_argument("--time-limit", type=_seconds, metavar="TIME", help="such as 90s, 20m or 2h")
    train.add_argument("--seed", type=int, metavar="N", help="of the split and the training")
    train.add_argument(
        "--class-weights", type=_class_weights, metavar="WEIGHTS", help="balanced, softened, or such as 1=3,2=1.5"
    )

    label = commands.add_parser("label", help="label a table's rows, with no training data")
    _add_table(label, training=True)
    label.add_argument(
        "--classes",
        type=_names,
        default="negative,neutral,positive",
        metavar="A,B,...",
        help="English names, or 1,2,3,4,5; default: negative,neutral,positive",
    )
    label.add_argument("--out", default="labelled.csv", metavar="FILE", help=".csv, .tsv, .jsonl, .parquet or .xlsx")

    predict = _table_command(commands, "predict", "label each row of a table")
    predict.add_argument(
        "--out", default="predictions.csv", metavar="FILE", help=".csv, .tsv, .jsonl, .parquet or .xlsx"
    )

    for command in (label, predict):
        command.add_argument("--with-input", action="store_true", help="write the table's own columns too")

    evaluate = _table_command(commands, "evaluate", "score a model on a labelled table")
    evaluate.add_argument("--json", action="store_true", dest="as_json", help="print JSON")

    explain = _table_command(
        commands, "explain", "write a page that sums up a table, and shows why rows got their labels"
    )
    explain.add_argument("--by", metavar="COLUMN", help="chart the classes by this column, or by month if it has dates")
    for command in (evaluate, explain):
        command.add_argument("--label", metavar="COLUMN", default=argparse.SUPPRESS)
    explain.add_argument("--out", default="why.html", metavar="FILE")
    explain.add_argument(
        "--limit", type=_count, default=argparse.SUPPRESS, metavar="N", help="rows to show; default: 200"
    )

    sweep = commands.add_parser(
        "sweep",
        help="run configs over seeds and a grid, and write tables and a plot",
        epilog="Any of MMF's settings may follow, as key=value. Each applies to the runs that use it.",
    )
    sweep.add_argument("file", help="such as projects/hfn/sweeps/table8.yaml")
    sweep.add_argument("--out", metavar="FOLDER", help="default: sweeps/<the file's name>")
    sweep.add_argument("--seeds", type=_seeds, metavar="N,N,...", help="default: the file's")

    export = commands.add_parser("export", help="write a model as ONNX, or a CBOW model's word vectors or their plot")
    export.add_argument("model", help="the model/ folder of a run")
    export.add_argument(
        "--format", default="word2vec", choices=("onnx", "word2vec", "word2vec-binary", "plot"), dest="kind"
    )
    export.add_argument("--out", metavar="PATH", help="default: exported/, vectors.txt, vectors.bin or words.png")
    export.add_argument(
        "--precision", choices=("int8", "float32"), help="of ONNX; default: int8, if it keeps the results"
    )

    serve = commands.add_parser("serve", help="answer requests for predictions over HTTP")
    _add_model(serve)
    serve.add_argument("--host", default="127.0.0.1", help="default: 127.0.0.1, which only this machine can reach")
    serve.add_argument("--port", type=int, default=8000, help="default: 8000")
    serve.add_argument(
        "--batch-size", type=_count, default=64, metavar="N", help="the most posts predicted at once; default: 64"
    )

    cache = commands.add_parser("cache", help="show what the cache holds, or clear it")
    cache.add_argument("--clear", action="store_true", help="remove the encoders and features that no running job uses")
    cache.add_argument(
        "--all", action="store_true", dest="with_runs", help="also remove what stopped runs need to resume"
    )
    return parser


def _table_command(commands: argparse._SubParsersAction, name: str, summary: str) -> argparse.ArgumentParser:
    command = commands.add_parser(name, help=summary)
    _add_model(command)
    _add_table(command, training=False)
    return command


def _add_model(command: argparse.ArgumentParser) -> None:
    command.add_argument("model", help="the model/ folder of a run, or a folder that was exported from it")
    command.add_argument(
        "--precision", choices=("int8", "bfloat16", "float32"), help="of the encoders; default: as in training"
    )


def _add_table(command: argparse.ArgumentParser, training: bool) -> Any:
    command.add_argument("table", help=_TABLE)
    about = _REMEMBERED.partition(" These")[0] if training else _REMEMBERED
    group = command.add_argument_group("the table", about, argument_default=argparse.SUPPRESS)
    group.add_argument("--text", action="append", metavar="COLUMN", help="repeat it to join several")
    images = group.add_mutually_exclusive_group()
    images.add_argument(
        "--images", action="append", metavar="COLUMN", help="photos or folders of them; can be repeated"
    )
    group.add_argument("--image-folder", metavar="FOLDER", help="where their names start from; else the table's folder")
    group.add_argument("--target", metavar="COLUMN", help="what the sentiment is about, such as a person or an aspect")
    group.add_argument("--id", metavar="COLUMN", help="else a column called id, or the row's number")
    group.add_argument("--no-header", action="store_true", help="the first row is a post")
    group.add_argument("--separator", metavar="CHARACTER", help="if it is not a comma, a semicolon, a tab or a bar")
    group.add_argument("--sheet", metavar="NAME", help="of a workbook; else the first with the columns")
    group.add_argument("--encoding", help="of a text file; always utf-8 unless given")
    images.add_argument("--no-images", action="store_const", const=(), dest="images", help="the table has none")
    if not training:
        group.add_argument("--header", action="store_false", dest="no_header", help="undoes the model's --no-header")
    return group


def _seconds(text: str) -> float:
    if not (match := re.fullmatch(r"(\d+(?:\.\d+)?)([smh]?)", text)):
        raise argparse.ArgumentTypeError(f"expected a time such as 90s, 20m or 2h, not '{text}'")
    return float(match[1]) * {"m": 60, "h": 3600}.get(match[2], 1)


def _names(text: str) -> list[str]:
    return [name.strip() for name in text.split(",")]


def _count(text: str) -> int:
    if not text.isdecimal() or not int(text):
        raise argparse.ArgumentTypeError(f"expected a whole number from 1 up, not '{text}'")
    return int(text)


def _seeds(text: str) -> list[int]:
    if not re.fullmatch(r"\d+(,\d+)*", text):
        raise argparse.ArgumentTypeError(f"expected whole numbers such as 1,2,3, not '{text}'")
    return [*map(int, text.split(","))]


def _class_weights(text: str) -> str | dict[str, float]:
    try:
        if text in ("balanced", "softened"):
            return text
        return {label: float(weight) for label, weight in (pair.rsplit("=", 1) for pair in text.split(","))}
    except ValueError:
        raise argparse.ArgumentTypeError(f"expected balanced, softened or label=weight,..., not '{text}'") from None
