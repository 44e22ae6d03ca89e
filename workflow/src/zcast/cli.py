"""The `zcast` command: argument parsing. It imports nothing heavy until it has work to do."""

import argparse
import logging
import os
import signal
import sys
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import zcast
from zcast.config.registry import list_networks
from zcast.core.allocator import retain_freed_memory
from zcast.core.errors import InputError, rename_keywords

if TYPE_CHECKING:
    import pandas as pd

TABLE_FORMS = "files, directories, globs or a HATS catalogue"
PRINTED_METRICS = (
    "nmad",
    "outliers",
    "bias",
    "coverage68",
    "coverage95",
    "cde_loss",
    "crps",
    "pit_ks",
)


def build_parser() -> argparse.ArgumentParser:
    """Each command's options are the keywords of the API function of the same name."""
    parser = argparse.ArgumentParser(prog="zcast", description=zcast.__doc__)
    parser.add_argument("--version", action="version", version=f"zcast {zcast.__version__}")
    commands = parser.add_subparsers(dest="command", required=True)

    def add_command(name: str, summary: str) -> argparse.ArgumentParser:
        # An option that is left out takes the API's default.
        return commands.add_parser(
            name, help=summary, description=summary, argument_default=argparse.SUPPRESS
        )

    train = add_command("train", "split, train and calibrate a model, and print its test scores")
    train.add_argument(
        "table",
        metavar="TABLE",
        nargs="+",
        help=f"objects with a redshift or a class: {TABLE_FORMS}",
    )
    train.add_argument(
        "--out", required=True, metavar="MODEL", help="the model's directory, or a .zip file"
    )
    train.add_argument(
        "--network",
        choices=list_networks(),
        metavar="NAME",
        help="%(choices)s; the default depends on the input",
    )
    train.add_argument("--target", choices=("redshift", "class"), help="default: redshift")
    train.add_argument("--seed", type=int, metavar="N", help="default: 0")
    train.add_argument(
        "--grid-step", type=float, metavar="DZ", help="of the model's PDFs; default: 0.005"
    )
    train.add_argument(
        "--recipe", nargs="+", metavar="KEY=VALUE", help="changed keys, such as epochs=50"
    )

    predict = add_command("predict", "write a catalogue and PDFs for new objects")
    predict.add_argument("model", metavar="MODEL")
    predict.add_argument("table", metavar="TABLE", nargs="*", help=TABLE_FORMS)
    predict.add_argument("--out", required=True, metavar="DIR")
    predict.add_argument(
        "--keep-columns", nargs="+", metavar="NAME", help="columns to copy to the catalogue"
    )
    predict.add_argument("--pdfs", choices=("grid", "quantiles", "none"), help="default: grid")
    predict.add_argument(
        "--format", choices=("parquet", "fits", "csv"), help="of a second copy of the catalogue"
    )

    evaluate = add_command("evaluate", "score and plot predictions against the truth")
    evaluate.add_argument(
        "predictions", metavar="DIR", help="from zcast predict; or a table, with --estimate"
    )
    evaluate.add_argument("--truth", required=True, metavar="TABLE")
    evaluate.add_argument(
        "--magnitude", metavar="COLUMN", help="the truth's column for scores in magnitude bins"
    )
    evaluate.add_argument("--out", metavar="DIR", help="default: DIR/evaluation")
    evaluate.add_argument(
        "--estimate", metavar="COLUMN", help="the column of another tool's redshifts to score"
    )

    compare = add_command("compare", "score two models on the same objects, with differences")
    compare.add_argument("baseline", metavar="DIR", help="the baseline's predictions")
    compare.add_argument("variant", metavar="DIR", help="the variant's predictions")
    compare.add_argument("--truth", required=True, metavar="TABLE")
    compare.add_argument("--out", metavar="DIR", help="where to write comparison.csv")
    compare.add_argument(
        "--repeat",
        nargs=2,
        action="append",
        metavar="DIR",
        help="both sides' predictions with another training seed; give it once per seed",
    )

    for command in (train, predict):
        command.add_argument("--stamps", metavar="FILE", help="HDF5 or FITS")
        command.add_argument(
            "--light-curves", metavar="PATH", help="a table of points, or a Stripe 82 archive"
        )
    for command in (train, evaluate, compare):
        command.add_argument(
            "--data-kind",
            choices=("real", "mock", "simulated"),
            help="the label of the scores; default: real",
        )
    for command in (train, predict, evaluate, compare):
        command.add_argument(
            "--columns", metavar="FILE", help="a YAML map of column names, units and codes"
        )
        command.add_argument(
            "--survey", metavar="NAME|FILE", help="such as lsst or sdss; default: recognised"
        )
        command.add_argument("--overwrite", action="store_true", help="replace an earlier output")
    add_command("run", "run the workflow in this directory; further arguments go to Snakemake")
    return parser


class OptionFormatter(logging.Formatter):
    """Names command-line options where a log message names API keywords."""

    def format(self, record: logging.LogRecord) -> str:
        return rename_keywords(super().format(record), "--", "-")


def silence_native_stderr() -> None:
    """Discard what compiled libraries write to standard error, and keep what Python writes.

    TensorFlow's C++ reports on its start-up whatever its log level.
    """
    python_stderr = os.fdopen(os.dup(2), "w", buffering=1, errors="backslashreplace")
    with Path(os.devnull).open("w") as null_device:
        os.dup2(null_device.fileno(), 2)
    sys.stderr = python_stderr


def configure_process() -> None:
    """Set the global state that the library leaves alone."""
    if os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3") != "0":
        silence_native_stderr()
        logging.getLogger("tensorflow").setLevel(logging.ERROR)
    os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "1")  # the default only on some CPUs
    handler = logging.StreamHandler()
    handler.setFormatter(OptionFormatter())
    logging.basicConfig(handlers=[handler])
    logging.getLogger("zcast").setLevel(logging.INFO)
    warnings.filterwarnings("ignore", module="astropy")
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so temporary files are removed
    retain_freed_memory()


def main(arguments: Sequence[str] | None = None) -> None:
    arguments = list(sys.argv[1:] if arguments is None else arguments)
    if arguments[:1] == ["run"]:
        os.execv(sys.executable, build_snakemake_command(arguments[1:]))
    options = vars(build_parser().parse_args(arguments))
    if tables := options.pop("table", None):
        options["table"] = tables[0] if len(tables) == 1 else tables
    if "recipe" in options:
        changes = (change.partition("=") for change in options["recipe"])
        options["recipe"] = {key: value for key, _, value in changes}
    if "repeat" in options:
        pairs = [(options["baseline"], options["variant"]), *options.pop("repeat")]
        options["baseline"], options["variant"] = zip(*pairs, strict=True)
    command = options.pop("command")
    configure_process()
    try:
        result = getattr(zcast, command)(**options)
    except InputError as error:
        sys.exit(f"error: {rename_keywords(str(error), '--', '-')}")
    except KeyboardInterrupt:
        sys.exit("interrupted; no result was written")
    format_table = format_comparison if command == "compare" else format_scores
    print(result if isinstance(result, Path) else format_table(result))


def format_scores(scores: pd.DataFrame) -> str:
    """Return the main rows of metrics.csv for the test sample, as lines for a terminal."""
    rows = scores[scores["sample"] == "test"]
    rows = rows[rows["metric"].isin(PRINTED_METRICS) | (rows["task"] == "class")]
    first = rows.iloc[0]
    width = rows["metric"].str.len().max()
    lines = [
        f"{first.model} on {first.n} held-out objects ({first.data_kind} data), with 68% intervals:"
    ]
    lines += [
        f"  {row.metric:{width}} {row.value:9.4f}  ({row.low:.4f} to {row.high:.4f})"
        for row in rows.itertuples()
    ]
    return "\n".join(lines)


def format_comparison(comparison: pd.DataFrame) -> str:
    """Return the main rows of comparison.csv, as lines for a terminal."""
    rows = comparison[comparison["metric"].isin(PRINTED_METRICS) | (comparison["task"] == "class")]
    first = rows.iloc[0]
    width = max(rows["metric"].str.len().max(), len("metric"))
    has_repeats = first.seeds > 1
    seed_text = f"mean of {first.seeds} seeds" if has_repeats else "one seed"
    seed_heading = f"  {'seed error':>10}" if has_repeats else ""
    lines = [
        f"{first.variant} minus {first.baseline} on {first.n} held-out objects "
        f"({first.data_kind} data), {seed_text}:",
        f"  {'metric':{width}}  baseline   variant  difference  {'68% interval':^20}{seed_heading}",
    ]
    for row in rows.itertuples():
        seed_error = f"  {row.seed_error:10.4f}" if has_repeats else ""
        line = (
            f"  {row.metric:{width}} {row.baseline_value:9.4f} {row.variant_value:9.4f} "
            f"{row.difference:+11.4f}  {row.low:+8.4f} to {row.high:+8.4f}{seed_error}"
        )
        lines.append(f"{line}  {row.verdict}".rstrip())
    if not has_repeats:
        lines.append("Another training seed can change a verdict; add seeds with --repeat.")
    return "\n".join(lines)


def build_snakemake_command(arguments: list[str]) -> list[str]:
    """Return the command of `zcast run`.

    `config/public.yaml` and the like, and the profile `slurm`, mean the packaged files unless they
    exist in the working directory.
    """
    from zcast.config.base import WORKFLOW_ROOT

    configs = {f"config/{path.name}": path for path in (WORKFLOW_ROOT / "config").glob("*.yaml")}
    profiles = {"slurm": WORKFLOW_ROOT / "workflow/profiles/slurm"}
    command = [sys.executable, "-m", "snakemake", "--snakefile", str(WORKFLOW_ROOT / "Snakefile")]
    for previous, argument in zip(["", *arguments], arguments, strict=False):
        packaged = (profiles if previous == "--profile" else configs).get(argument)
        command.append(str(packaged) if packaged and not Path(argument).exists() else argument)
    has_limit = any(a.startswith(("--cores", "-c", "--jobs", "-j", "--profile")) for a in arguments)
    return command if has_limit else [*command, "--cores", "all"]
