"""FlexZBoost with its default settings, and RAIL's metrics.

Usage: python rail_side.py train TABLE MODEL | predict TABLE MODEL PDFS | score TABLE PDFS

It runs in RAIL's own environment, which the Makefile builds. RAIL is imported inside the functions,
so that a timed command loads only what it uses, and the tests can import this module.
"""

import json
import sys

import h5py
import numpy as np

HDF5_GROUP = "photometry"
CREDIBLE_LEVEL_68 = 0.6827


def read_stage_settings(table_path):
    """Return a stage's settings. A table without the attribute `limits` has RAIL's LSST bands."""
    settings = {"hdf5_groupname": HDF5_GROUP}
    with h5py.File(table_path) as file:
        if "limits" not in file.attrs:
            return settings
        bands = file.attrs["bands"]
        limits = file.attrs["limits"].tolist()
    magnitude_columns = [f"mag_{band}" for band in bands]
    return settings | {
        "bands": magnitude_columns,
        "err_bands": [f"mag_err_{band}" for band in bands],
        "mag_limits": dict(zip(magnitude_columns, limits, strict=True)),
        "ref_band": "mag_i",
    }


def train_model(table_path, model_path):
    from rail.core.data import TableHandle
    from rail.estimation.algos.flexzboost import FlexZBoostInformer

    settings = read_stage_settings(table_path)
    stage = FlexZBoostInformer.make_stage(name="inform", model=model_path, **settings)
    stage.inform(TableHandle("training", path=table_path))


def predict_pdfs(table_path, model_path, pdfs_path):
    from rail.core.data import TableHandle
    from rail.estimation.algos.flexzboost import FlexZBoostEstimator

    stage = FlexZBoostEstimator.make_stage(
        name="estimate",
        model=model_path,
        output=pdfs_path,
        qp_representation="interp",
        **read_stage_settings(table_path),
    )
    stage.estimate(TableHandle("input", path=table_path))


def score_pdfs(table_path, pdfs_path):
    """Print the metrics of the PDFs and of their medians as JSON."""
    from qp.metrics import PIT
    from qp.metrics.concrete_metric_classes import CDELossMetric
    from qp.metrics.point_estimate_metric_classes import PointOutlierRate, PointSigmaMAD
    from rail.core.data import QPHandle

    with h5py.File(table_path) as file:
        redshift = file[HDF5_GROUP]["redshift"][()]
    ensemble = QPHandle("pdfs", path=pdfs_path).read()
    median = ensemble.median().ravel()
    pit = PIT(ensemble, redshift).pit_samps
    grid = ensemble.metadata["xvals"].ravel()
    scores = {
        "nmad": PointSigmaMAD().evaluate(median, redshift),
        "outliers_rail": PointOutlierRate().evaluate(median, redshift),
        "cde_loss": CDELossMetric(grid).evaluate(ensemble, redshift),
        "coverage68": np.mean(np.abs(2 * pit - 1) <= CREDIBLE_LEVEL_68),
    }
    print(json.dumps({metric: float(value) for metric, value in scores.items()}))


COMMANDS = {"train": train_model, "predict": predict_pdfs, "score": score_pdfs}

if __name__ == "__main__":
    COMMANDS[sys.argv[1]](*sys.argv[2:])
