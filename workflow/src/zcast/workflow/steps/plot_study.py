"""Draw one study's figure."""

from pathlib import Path

from zcast.config.studies import StudyName
from zcast.core.provenance import Provenance
from zcast.evaluation.metric_records import read_metrics
from zcast.report.study_figures import plot_study_figures
from zcast.report.style import write_figure_directory


def main(metrics: Path, output: Path, *, study: StudyName, provenance: Provenance) -> None:
    write_figure_directory(output, plot_study_figures(study, read_metrics(metrics)), provenance)
