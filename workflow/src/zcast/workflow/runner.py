"""Run one step's `main` from the command line that `zcast.workflow.commands` builds.

Each parameter of `main` receives the rule's input, output, setting, wildcard or resource of the
same name, converted to the parameter's annotation by pydantic. A parameter named `provenance`
receives the job's `Provenance`.
"""

import argparse
import importlib
import inspect
import json
import logging
import os
import sys
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import get_type_hints

from pydantic import TypeAdapter

from zcast.core.allocator import retain_freed_memory
from zcast.core.errors import InputError, rename_keywords
from zcast.core.provenance import make_provenance
from zcast.workflow.sources import verify_checksum

STEP_PACKAGE = "zcast.workflow.steps"
PATH_SEQUENCES = (list[Path], Sequence[Path], tuple[Path, ...])


def parse_arguments(arguments: Sequence[str] | None) -> argparse.Namespace:
    """Parse the command line. Each file is its own argument, since Linux limits their length."""
    parser = argparse.ArgumentParser(prog="python -m zcast.workflow.runner", description=__doc__)
    parser.add_argument("step", help=f"a module of {STEP_PACKAGE}")
    parser.add_argument("--code", default="", help="the step's code hash, for its provenance")
    parser.add_argument("--seed", type=int, help="the run's seed, for the provenance")
    parser.add_argument("--settings", type=json.loads, default={}, help="a JSON object")
    parser.add_argument("--config-section", default="own", help="the prefix of keys in errors")
    for option, metavar in (
        ("--files", "NAME=PATH"),
        ("--unnamed-outputs", "output=PATH"),
        ("--checksums", "SHA256=PATH"),
        ("--wildcards", "NAME=VALUE"),
        ("--resources", "NAME=VALUE"),
    ):
        parser.add_argument(option, type=_split_pair, nargs="*", default=[], metavar=metavar)
    return parser.parse_args(arguments)


def _split_pair(argument: str) -> tuple[str, str]:
    name, value = argument.split("=", maxsplit=1)
    return name, value


def bind_arguments(
    function: Callable[..., None],
    files: Iterable[tuple[str, str]],
    settings: Mapping[str, object],
    context: Mapping[str, object],
) -> dict[str, object]:
    """Return the validated keyword arguments for a step's `main`.

    Parameters
    ----------
    files
        (name, path) for each input and output. A name is repeated for each file of a list. Without
        a file, a `list[Path]` parameter receives `[]` and a `Path | None` parameter `None`.
    settings
        JSON values. Like `files`, each must match a parameter.
    context
        Values that the step may ignore, such as wildcards. Files and settings take precedence.
    """
    parameters = inspect.signature(function).parameters
    annotations = get_type_hints(function, include_extras=True)
    paths: defaultdict[str, list[str]] = defaultdict(list)
    for name, path in files:
        paths[name].append(path)
    if unknown_names := (paths.keys() | settings.keys()) - parameters.keys():
        raise TypeError(f"{function.__module__} has no parameters {sorted(unknown_names)}")
    if repeated_names := paths.keys() & settings.keys():
        raise TypeError(f"{sorted(repeated_names)} are both files and settings")

    values = {name: context[name] for name in parameters if name in context} | dict(settings)
    for name in parameters:
        if name in values and name not in paths:
            continue
        if annotations[name] in PATH_SEQUENCES:
            values[name] = paths[name]
        elif len(paths[name]) > 1:
            raise TypeError(f"{name} takes one path, but the rule gives {len(paths[name])}")
        elif paths[name]:
            values[name] = paths[name][0]
        elif annotations[name] == Path | None:
            values[name] = None
    return {
        name: TypeAdapter(annotations[name]).validate_python(value)
        for name, value in values.items()
    }


def configure_process(gpu_count: int = 0) -> None:
    """Set the global state that the library leaves alone: logging, allocator, threads and GPUs."""
    logging.basicConfig(format="%(asctime)s %(message)s", datefmt="%H:%M:%S")
    logging.getLogger("zcast").setLevel(logging.INFO)
    retain_freed_memory()
    # Snakemake gives a job's threads to OpenMP, but TensorFlow would take the whole node.
    os.environ.setdefault("TF_NUM_INTRAOP_THREADS", os.getenv("OMP_NUM_THREADS", "0"))
    os.environ.setdefault("TF_NUM_INTEROP_THREADS", "1")
    os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "1")  # the default only on some CPUs
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "2")
    if not gpu_count:
        os.environ["CUDA_VISIBLE_DEVICES"] = ""


def load_step(options: argparse.Namespace) -> partial[None]:
    """Import the step, and return its `main` with every argument bound."""
    step = importlib.import_module(f"{STEP_PACKAGE}.{options.step}")
    files = options.files
    if "output" in inspect.signature(step.main).parameters:
        files = [*files, *options.unnamed_outputs]
    provenance = make_provenance(
        options.step, options.settings, seed=options.seed, code=options.code
    )
    context = dict([*options.wildcards, *options.resources], provenance=provenance)
    return partial(step.main, **bind_arguments(step.main, files, options.settings, context))


def main(arguments: Sequence[str] | None = None) -> None:
    """Verify the checksums of the job's source files, then run its step."""
    options = parse_arguments(arguments)
    configure_process(int(dict(options.resources).get("gpu", 0)))
    try:
        for sha256, path in options.checksums:
            verify_checksum(Path(path), sha256)
        load_step(options)()
    except InputError as error:
        sys.exit(f"error: {rename_keywords(str(error), f'{options.config_section}.', '_')}")


if __name__ == "__main__":
    main()
