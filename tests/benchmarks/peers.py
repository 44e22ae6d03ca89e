"""flux_net and FlexZBoost on DC2 and zCOSMOS, with the same training and test objects.

Usage: python tests/benchmarks/peers.py DATA WORK_DIRECTORY PYTHON_WITH_RAIL

DATA is the directory of the survey files. The scores are printed, and written to docs/peers.csv.
FlexZBoost's PDFs are cached in WORK_DIRECTORY.
"""

import subprocess
import sys
from pathlib import Path

import h5py
import numpy as np
import pandas as pd
from common import (
    bootstrap_metrics,
    compute_half_interval,
    compute_ratios,
    print_ratios,
    print_scores,
)

import zcast
from zcast.core.csv_files import write_csv
from zcast.evaluation.residuals import Residuals
from zcast.pdf.grid import GriddedPdfs
from zcast.pdf.qp_file import read_pdfs

RAIL_SCRIPT = Path(__file__).resolve().with_name("rail_side.py")
CSV_PATH = Path(__file__).resolve().parents[2] / "docs/peers.csv"
ZCOSMOS_BANDS = list("ubgvrizjk")
NON_DETECTION = 99.0  # RAIL's code, for a magnitude and for its error
RATIO_MODEL = "flux_net / FlexZBoost"
PRINTED_METRICS = ("nmad", "outliers", "outliers_rail", "cde_loss", "coverage68", "coverage95")
# The metrics of peers.csv, with their decimal digits.
SCORE_DECIMALS = {"nmad": 4, "outliers": 4, "cde_loss": 2, "coverage68": 3, "coverage95": 3}
RATIO_DECIMALS = {"nmad": 2, "outliers": 2}


def run_rail(rail_python, work_directory, *arguments):
    """Run rail_side.py with `arguments`, and return its standard output."""
    command = [rail_python, RAIL_SCRIPT, *arguments]
    process = subprocess.run(
        command, cwd=work_directory, check=True, capture_output=True, text=True
    )
    return process.stdout


def read_rail_table(path):
    with h5py.File(path) as file:
        return pd.DataFrame({name: column[()] for name, column in file["photometry"].items()})


def read_flexzboost_pdfs(path):
    with h5py.File(path) as file:
        grid = np.ravel(file["meta/xvals"])
        density = file["data/yvals"][()]
    return GriddedPdfs(grid, density / np.trapezoid(density, grid)[:, None])


def get_dc2_tables(data_directory, work_directory):
    """Return the paths of the training and the test table."""
    splits = ("training", "validation")
    return [data_directory / f"dc2/test_dc2_{split}_9816.hdf5" for split in splits]


def write_zcosmos_tables(data_directory, work_directory):
    """Write a training and a test table in RAIL's layout, and return their paths.

    They hold the unmasked galaxies with a secure redshift and at least one magnitude. The test
    table has the ids that are divisible by 4.
    """
    catalog = pd.read_csv(data_directory / "cosmos/zcosmost_bright20k.csv")
    table = pd.DataFrame({"id": catalog["id_zcosmos"], "redshift": catalog["zpec"]})
    for band in ZCOSMOS_BANDS:
        is_measured = catalog[f"{band}_photzi25"].between(0, 50)
        table[f"mag_{band}"] = catalog[f"{band}_photzi25"].where(is_measured, NON_DETECTION)
        table[f"mag_err_{band}"] = catalog[f"e{band}_photzi25"].where(is_measured, NON_DETECTION)
    magnitudes = table[[f"mag_{band}" for band in ZCOSMOS_BANDS]]
    is_detected = magnitudes < NON_DETECTION
    limits = magnitudes[is_detected].quantile(0.999).to_numpy()
    is_unmasked = (catalog.filter(regex="flag_mask[bviz]") == 0).all(axis=1)
    is_secure = (catalog["zpec"] > 0.002) & (catalog["cc"] >= 3) & (catalog["cc"] < 5)
    table = table[is_secure & is_unmasked & is_detected.any(axis=1)]

    is_test = table["id"] % 4 == 0
    paths = []
    for split, rows in {"training": table[~is_test], "test": table[is_test]}.items():
        path = work_directory / f"zcosmos_{split}.hdf5"
        with h5py.File(path, "w") as file:
            file.update({f"photometry/{name}": column.to_numpy() for name, column in rows.items()})
            file.attrs.update(bands=ZCOSMOS_BANDS, limits=limits)
        paths.append(path)
    return paths


# By sample: its data kind, and the function that returns the paths of its two tables.
SAMPLES = {"DC2": ("simulated", get_dc2_tables), "zCOSMOS": ("real", write_zcosmos_tables)}


def compare_models(name, training_path, test_path, work_directory, rail_python):
    """Print the scores on one sample; return its test object count and each model's scores.

    `name` is the prefix of the printed lines, and of the files in `work_directory`.
    """
    baseline_model_path = work_directory / f"{name}.pkl"
    baseline_pdfs_path = work_directory / f"{name}_pdfs.hdf5"
    if not baseline_pdfs_path.exists():
        run_rail(rail_python, work_directory, "train", training_path, baseline_model_path)
        arguments = ("predict", test_path, baseline_model_path, baseline_pdfs_path)
        run_rail(rail_python, work_directory, *arguments)

    model_directory = work_directory / f"{name}_model"
    predictions_directory = work_directory / f"{name}_zcast"
    training_table = read_rail_table(training_path).assign(split="train")
    test_table = read_rail_table(test_path).assign(split="test")
    zcast.train(pd.concat([training_table, test_table]), model_directory, overwrite=True)
    zcast.predict(model_directory, test_path, predictions_directory, overwrite=True)

    redshift = test_table["redshift"].to_numpy()
    pdfs_by_model = {
        "FlexZBoost": read_flexzboost_pdfs(baseline_pdfs_path),
        "flux_net": read_pdfs(predictions_directory),
    }
    scores = {}
    for model, pdfs in pdfs_by_model.items():
        scores[model] = bootstrap_metrics(Residuals.from_pdfs(pdfs, redshift, "median"))
        print_scores(f"{name}, {len(redshift)} objects, {model}", scores[model], PRINTED_METRICS)
    print_ratios(f"{name}, {RATIO_MODEL}", scores["flux_net"], scores["FlexZBoost"])
    arguments = ("score", test_path, predictions_directory / "pdfs.hdf5")
    print("RAIL's scores of flux_net:", run_rail(rail_python, work_directory, *arguments))
    return len(redshift), scores


def make_csv_rows(sample, data_kind, object_count, scores):
    """Return one sample's rows of peers.csv, given each model's result of `bootstrap_metrics`."""
    ratios = compute_ratios(scores["flux_net"], scores["FlexZBoost"])
    groups = [(model, model_scores, SCORE_DECIMALS) for model, model_scores in scores.items()]
    groups.append((RATIO_MODEL, ratios, RATIO_DECIMALS))
    return pd.DataFrame(
        {
            "sample": sample,
            "data_kind": data_kind,
            "n": object_count,
            "model": model,
            "metric": metric,
            "value": f"{values[metric][0]:.{decimals}f}",
            "half_interval": f"{compute_half_interval(values[metric]):.{decimals}f}",
        }
        for model, values, decimals_by_metric in groups
        for metric, decimals in decimals_by_metric.items()
    )


def main(data_directory, work_directory, rail_python):
    work_directory.mkdir(parents=True, exist_ok=True)
    blocks = []
    for sample, (data_kind, prepare_tables) in SAMPLES.items():
        training_path, test_path = prepare_tables(data_directory, work_directory)
        object_count, scores = compare_models(
            sample.lower(), training_path, test_path, work_directory, rail_python
        )
        blocks.append(make_csv_rows(sample, data_kind, object_count, scores))
    write_csv(CSV_PATH, blocks)


if __name__ == "__main__":
    main(*(Path(argument).absolute() for argument in sys.argv[1:]))
