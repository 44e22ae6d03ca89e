"""The shell command of a job, in two parameters of its rule.

`command` holds the step's code hash and settings, so Snakemake reruns the job exactly when one of
them changes. `files` holds the paths. Snakemake does not record a parameter that is derived from
`input` or `output`, so nothing in it causes a rerun, and neither do the resources.
"""

import json
import os
import shlex
import sys
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

from pydantic_core import to_jsonable_python

from zcast.workflow.code_hashes import SOURCE_ROOT, compute_step_hash
from zcast.workflow.sources import Sources, collect_checksums

# Snakemake clears PYTHONPATH under conda, and a literal path would rerun a moved directory.
RUNNER = 'PYTHONPATH="$ZCAST_SOURCE${PYTHONPATH:+:$PYTHONPATH}" python -P -m zcast.workflow.runner'

_STEP = "{params.command} {params.files}"
_DEVICE = "--resources gpu={resources.gpu_count} allow_cpu={resources.allow_cpu}"
STEP_SHELL = f"{_STEP} &> {{log:q}}"
NETWORK_SHELL = f"{_STEP} {_DEVICE} &> {{log:q}}"
# If the shell died on SIGTERM, Slurm would kill the training before it had saved its checkpoint.
TRAINING_SHELL = f"trap '' TERM; {_STEP} {_DEVICE} 2>&1 | tee {{log:q}} >&2"


class NamedList(Protocol):
    """Snakemake's `wildcards`, `input` and `output`."""

    def __iter__(self) -> Any: ...

    def items(self) -> Iterable[tuple[str, Any]]: ...


def configure_environment() -> None:
    """Make jobs run the code that was hashed, with this Python unless conda supplies another."""
    os.environ["PATH"] = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    os.environ["ZCAST_SOURCE"] = str(SOURCE_ROOT)
    # A container sees only the working directory, which need not hold the source.
    bind_paths = [*os.getenv("APPTAINER_BIND", "").split(","), str(SOURCE_ROOT)]
    os.environ["APPTAINER_BIND"] = ",".join(dict.fromkeys(filter(None, bind_paths)))


def format_command(step: str, code_hash: str, settings: Mapping[str, object]) -> str:
    """Return the part of a job's command whose change causes a rerun."""
    settings_json = json.dumps(to_jsonable_python(settings, by_alias=True))
    return f"{RUNNER} {shlex.join([step, '--code', code_hash, '--settings', settings_json])}"


def _list_named_paths(files: NamedList) -> list[tuple[str, str]]:
    return [
        (name, path)
        for name, paths in files.items()
        for path in ([paths] if isinstance(paths, str) else paths)
    ]


def _evaluate_setting(value: Any, wildcards: NamedList) -> Any:
    return value(wildcards) if callable(value) else value


@dataclass(frozen=True)
class StepBinder:
    """Builds the `params` of rules. Every step records `seed`; only some have it as a setting."""

    seed: int
    sources: Mapping[str, Sources]

    def bind_step(
        self,
        step: str,
        /,
        *,
        hashed_networks: Iterable[str] | Callable[[Any], Iterable[str]] = (),
        is_hashed: bool = True,
        config_section: str = "own",
        **settings: object,
    ) -> dict[str, Callable[..., str]]:
        """Return the `params` that make `STEP_SHELL` run `zcast.workflow.steps.<step>.main`.

        Parameters
        ----------
        hashed_networks
            Networks that the step looks up by name. Their registry entries and architecture
            modules join its code hash.
        is_hashed
            If False, no edit to the code reruns the step.
        config_section
            The section of the config whose keys replace API keywords in error messages.
        settings
            Arguments of `main`: JSON values, paths, dataclasses or pydantic models.

        `hashed_networks` and each setting may be a function of the job's wildcards.
        """

        def make_command(wildcards: NamedList) -> str:
            networks = tuple(_evaluate_setting(hashed_networks, wildcards))
            code_hash = compute_step_hash(step, networks) if is_hashed else "none"
            values = {name: _evaluate_setting(value, wildcards) for name, value in settings.items()}
            return format_command(step, code_hash, values)

        def make_files(wildcards: NamedList, input: NamedList, output: NamedList) -> str:
            return self._format_files(wildcards, input, output, config_section)

        return {"command": make_command, "files": make_files}

    def _format_files(
        self, wildcards: NamedList, inputs: NamedList, outputs: NamedList, config_section: str
    ) -> str:
        named_outputs = _list_named_paths(outputs)
        checksums = collect_checksums(self.sources.values())
        input_paths = dict.fromkeys(map(Path, inputs))
        options: dict[str, Iterable[tuple[str, object]]] = {
            "--files": [*_list_named_paths(inputs), *named_outputs],
            "--unnamed-outputs": [] if named_outputs else [("output", path) for path in outputs],
            "--checksums": [(checksums[path], path) for path in input_paths if path in checksums],
            "--wildcards": wildcards.items(),
        }
        arguments = ["--seed", str(self.seed), "--config-section", config_section]
        for option, pairs in options.items():
            if values := [f"{name}={value}" for name, value in pairs]:
                arguments += [option, *values]
        return shlex.join(arguments)
