"""Write a small stand-in for each file that the quasar rules would download."""

from pathlib import Path

from zcast.core.provenance import Provenance, write_provenance
from zcast.core.rng import make_rng
from zcast.surveys.synthetic.stripe82 import draw_variables
from zcast.surveys.synthetic.stripe82_files import write_provider_files


def main(
    output: list[Path], *, keys: list[str], object_count: int, seed: int, provenance: Provenance
) -> None:
    """`keys` gives the `quasars.files` key of each path of `output`."""
    write_provenance(output[0].parent, provenance)
    objects = draw_variables(object_count, make_rng(seed, "stripe"))
    write_provider_files(dict(zip(keys, output, strict=True)), objects)
