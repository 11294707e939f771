"""Argument parsing. Nothing slow is imported until a command runs."""

import argparse
import re
from collections.abc import Sequence

from mmf_hfn import __version__
from mmf_hfn.errors import plain_errors

_TABLE = "a CSV, TSV, JSON Lines, Parquet or xlsx file"


def main(argv: Sequence[str] | None = None) -> None:
    parser = _parser()
    # Overrides may stand anywhere among the options, which a positional argument may not.
    parsed, rest = parser.parse_known_args(argv)
    arguments = vars(parsed)
    command = arguments.pop("command")
    takes_overrides = command in ("train", "sweep")
    if stray := [word for word in rest if not takes_overrides or word.startswith("-") or "=" not in word]:
        parser.error(f"unrecognized arguments: {' '.join(stray)}")

    from mmf_hfn.cli import commands
    from mmf_hfn.progress import show_messages

    show_messages()
    with plain_errors("Interrupted."):
        getattr(commands, command)(**arguments, **({"overrides": rest} if takes_overrides else {}))


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("mmf_hfn", description="The sentiment of posts and reviews, from text and photos.")
    parser.add_argument("--version", action="version", version=f"mmf-hfn {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    train = commands.add_parser(
        "train", help="train a model on a table", epilog="Any of MMF's settings may follow, as key=value."
    )
    train.add_argument("table", help=_TABLE)
    train.add_argument("--text", required=True, metavar="COLUMN")
    train.add_argument("--label", required=True, metavar="COLUMN")
    train.add_argument("--images", metavar="COLUMN", help="paths from the table's folder, between semicolons")
    train.add_argument("--id", metavar="COLUMN", help="default: a column called id, or else the row's number")
    train.add_argument("--out", metavar="FOLDER", help="default: run, run-2, ...")
    train.add_argument("--model", default="hfn", choices=("hfn", "cbow_lr", "cbow_da_lr"), help="default: hfn")
    train.add_argument("--preset", choices=("best", "fast"), help="of hfn; default: best")
    train.add_argument("--val", metavar="TABLE", help="to choose the best checkpoint by; default: held out")
    train.add_argument("--test", metavar="TABLE", help="to score it on; default: held out, unless --val is given")
    train.add_argument("--text-encoder", metavar="NAME", help="a Hugging Face name or a folder")
    train.add_argument("--image-encoder", metavar="NAME", help="a timm name, torchvision/<name> or a folder")
    train.add_argument("--epochs", type=int, metavar="N")
    train.add_argument("--time-limit", type=_seconds, metavar="TIME", help="of training, such as 90s, 20m or 2h")
    train.add_argument("--seed", type=int, metavar="N", help="of the split and the training")
    train.add_argument("--class-weights", type=_class_weights, metavar="WEIGHTS", help="balanced, or such as 1=3,2=1.5")
    train.add_argument("--encoding", default="utf-8", help="of a text file; default: utf-8")

    predict = _table_command(commands, "predict", "label each row of a table")
    predict.add_argument("--out", default="predictions.csv", metavar="FILE", help=".csv, .tsv or .jsonl")

    evaluate = _table_command(commands, "evaluate", "score a model on a labelled table")
    evaluate.add_argument("--label", metavar="COLUMN", default=argparse.SUPPRESS)
    evaluate.add_argument("--json", action="store_true", dest="as_json", help="print JSON")

    explain = _table_command(commands, "explain", "write a page that shows why each row got its label")
    explain.add_argument("--out", default="why.html", metavar="FILE")
    explain.add_argument("--limit", type=_count, default=argparse.SUPPRESS, metavar="N", help="rows; default: 200")

    sweep = commands.add_parser(
        "sweep",
        help="run configs over seeds and a grid, and write tables and a plot",
        epilog="Any of MMF's settings may follow, as key=value. Each applies to the runs that use it.",
    )
    sweep.add_argument("file", help="such as projects/hfn/sweeps/table8.yaml")
    sweep.add_argument("--out", metavar="FOLDER", help="default: sweeps/<the file's name>")
    sweep.add_argument("--seeds", type=_seeds, metavar="N,N,...", help="default: the file's")

    export = commands.add_parser("export", help="write a CBOW model's word vectors, or a plot of them")
    export.add_argument("model", help="the model/ folder of a run")
    export.add_argument("--format", default="word2vec", choices=("word2vec", "word2vec-binary", "plot"), dest="kind")
    export.add_argument("--out", metavar="FILE", help="default: vectors.txt, vectors.bin or words.png")
    return parser


def _table_command(commands: argparse._SubParsersAction, name: str, summary: str) -> argparse.ArgumentParser:
    command = commands.add_parser(name, help=summary, epilog="Columns are those of the training table, unless named.")
    command.add_argument("model", help="the model/ folder of a run")
    command.add_argument("table", help=_TABLE)
    for role in ("text", "images", "id"):
        command.add_argument(f"--{role}", metavar="COLUMN", default=argparse.SUPPRESS)
    command.add_argument(
        "--no-images",
        action="store_const",
        const=None,
        dest="images",
        default=argparse.SUPPRESS,
        help="the table has none",
    )
    command.add_argument("--encoding", default="utf-8", help="of a text file; default: utf-8")
    return command


def _seconds(text: str) -> float:
    if not (match := re.fullmatch(r"(\d+(?:\.\d+)?)([smh]?)", text)):
        raise argparse.ArgumentTypeError(f"expected a time such as 90s, 20m or 2h, not '{text}'")
    return float(match[1]) * {"m": 60, "h": 3600}.get(match[2], 1)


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
        return text if text == "balanced" else {k: float(v) for k, v in (p.rsplit("=", 1) for p in text.split(","))}
    except ValueError:
        raise argparse.ArgumentTypeError(f"expected balanced or label=weight,..., not '{text}'") from None
