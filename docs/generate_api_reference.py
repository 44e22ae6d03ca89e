"""Write the reference part of docs/api.md from the public docstrings.

Run `python docs/generate_api_reference.py` from the repository's root.
"""

import annotationlib
import inspect
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import zcast

PAGE = Path("docs/api.md")
HEADING = "## Reference\n"
PUBLIC_MEMBERS = {
    "fit_model": (),
    "load_model": (),
    "Model": ("predict", "save", "scores", "metadata"),
    "Predictions": ("catalog", "plot_pdf", "to_qp", "to_tfp", "save"),
    "evaluate": (),
    "compare": (),
    "train": (),
    "predict": (),
}
SECTION_PATTERN = re.compile(r"^(\w+)\n-+\n", re.MULTILINE)
ENTRY_PATTERN = re.compile(r"^(\S.*)\n((?: {4}.*\n?)+)", re.MULTILINE)
COLUMN_NAMES = {"Parameters": "Parameter", "Attributes": "Attribute", "Returns": "Returns"}


def format_signature(function: Callable[..., Any]) -> str:
    """Return the parameters and their defaults, without `self` and the annotations."""
    signature = inspect.signature(function, annotation_format=annotationlib.Format.STRING)
    parameters = [
        parameter.replace(annotation=parameter.empty)
        for name, parameter in signature.parameters.items()
        if name != "self"
    ]
    return inspect.Signature(parameters).format(max_width=88)


def format_docstring(member: object) -> Iterator[str]:
    """Yield a numpydoc docstring as Markdown blocks: its text, and a table for each section."""
    text, *sections = SECTION_PATTERN.split(inspect.getdoc(member) or "")
    yield text.strip()
    for title, body in zip(sections[::2], sections[1::2], strict=True):
        rows = [
            f"| `{name}` | {' '.join(description.split())} |"
            for name, description in ENTRY_PATTERN.findall(body)
        ]
        yield "\n".join([f"| {COLUMN_NAMES[title]} | Description |", "|---|---|", *rows])


def format_entry(name: str, member: object, heading_level: int) -> Iterator[str]:
    yield f"{'#' * heading_level} `{name}`"
    if inspect.isfunction(member):
        yield f"```text\n{name}{format_signature(member)}\n```"
    yield from format_docstring(member)


def render_page(page: str) -> str:
    """Return `page` with everything after its reference heading generated anew."""
    blocks = [page.partition(HEADING)[0] + HEADING.strip()]
    for name, member_names in PUBLIC_MEMBERS.items():
        public_object = getattr(zcast, name)
        blocks += format_entry(f"zcast.{name}", public_object, 3)
        for member_name in member_names:
            blocks += format_entry(f"{name}.{member_name}", getattr(public_object, member_name), 4)
    return "\n\n".join(blocks) + "\n"


if __name__ == "__main__":
    PAGE.write_text(render_page(PAGE.read_text("utf-8")), "utf-8")
