"""`flux_net` as an informer and an estimator of RAIL. It needs the extra `rail`."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
import tables_io
from ceci.config import StageParameter
from rail.core.common_params import SharedParams
from rail.core.data import ModelHandle, TableHandle
from rail.core.enums import DistributionType
from rail.estimation.estimator import CatEstimator
from rail.estimation.informer import CatInformer

from zcast.api import fit_model
from zcast.core.errors import InputError
from zcast.core.types import Columns
from zcast.models.archive import write_archive
from zcast.models.model import Model, load_model
from zcast.pdf.flags import count_flags, validate_flag_counts
from zcast.pdf.predictions import Predictions
from zcast.readers.inputs import InputSources
from zcast.readers.partition_layout import suppress_layout_log

NON_DETECTION_CODE = 99.0
# RAIL's tables are dereddened by an earlier stage.
COLUMN_MAP = {"survey": None, "ebv": None}
TABLE_OPTIONS = {
    name: SharedParams.copy_param(name)
    for name in ("bands", "err_bands", "nondetect_val", "id_col", "redshift_col")
}


class ZcastModelHandle(ModelHandle):
    """Stores a model as a zcast archive. Opening one runs no code, unlike RAIL's pickles."""

    suffix = "zip"

    @classmethod
    def _open(cls, path: str, **options: Any) -> Model:
        return load_model(path)

    @classmethod
    def _read(cls, path: str, **options: Any) -> Model:
        return load_model(path)

    @classmethod
    def _write(cls, data: Model, path: str, **options: Any) -> None:
        with write_archive(Path(path)) as directory:
            data.write_files(directory)


class ZcastInformer(CatInformer):
    """Splits the labelled objects, then trains and calibrates a `flux_net`."""

    name = "ZcastInformer"
    entrypoint_function = "inform"
    outputs: ClassVar = [("model", ZcastModelHandle)]
    config_options = CatInformer.config_options.copy()
    config_options.update(
        **TABLE_OPTIONS,
        seed=StageParameter(int, 0, msg="Determines the splits and the training."),
        recipe=StageParameter(dict, {}, msg="Changed keys of the recipe, such as epochs."),
        grid_step=StageParameter(float, 0.01, msg="The redshift step of the PDFs."),
        data_kind=StageParameter(str, "real", msg="The label of the model's test scores."),
    )

    def run(self) -> None:
        data = self.get_data("input")
        if self.config.hdf5_groupname:
            data = data[self.config.hdf5_groupname]
        self.model = fit_model(
            _convert_table(data, self.config),
            columns=COLUMN_MAP,
            seed=self.config.seed,
            recipe=self.config.recipe,
            grid_step=self.config.grid_step,
            data_kind=self.config.data_kind,
        )
        self.add_data("model", self.model)


class ZcastEstimator(CatEstimator):
    """Writes calibrated PDFs on the model's grid, with the ancillary columns of pdfs.hdf5."""

    name = "ZcastEstimator"
    entrypoint_function = "estimate"
    inputs: ClassVar = [("model", ZcastModelHandle), ("input", TableHandle)]
    config_options = CatEstimator.config_options.copy()
    config_options.update(**TABLE_OPTIONS)

    @classmethod
    def default_distribution_type(cls) -> DistributionType:
        return DistributionType.posterior

    def _initialize_run(self) -> None:
        super()._initialize_run()
        self._flag_counts = Counter[str]()

    def _process_chunk(self, start: int, end: int, data: Any, first: bool) -> None:
        sources = InputSources.from_arguments(_convert_table(data, self.config), columns=COLUMN_MAP)
        with suppress_layout_log(not first):
            predictions = Predictions.concatenate_rows(list(self.model.iter_predictions(sources)))
        if not predictions.has_ids:
            predictions = replace(predictions, ids=np.arange(start, end))
        assert predictions.flags is not None
        self._flag_counts.update(count_flags(predictions.flags))
        self._do_chunk_output(predictions.to_qp(), start, end, first, data=data)

    def _finalize_run(self) -> None:
        validate_flag_counts(self._flag_counts)
        super()._finalize_run()


def _name_bands(column_names: list[str]) -> list[str]:
    """Drop the words that all columns share: mag_u_lsst and mag_g_lsst give u and g."""
    words = [name.lower().split("_") for name in column_names]
    shared_words = set(words[0]).intersection(*words)
    bands = ["".join(word for word in name if word not in shared_words) for name in words]
    if not all(bands) or len(set(bands)) < len(bands):
        raise InputError(f"bands must name two or more distinct columns; got {column_names}")
    return bands


def _convert_table(data: Any, config: Mapping[str, Any]) -> Columns:
    """Return the columns that a stage's `config` names, under zcast's usual names."""
    table = tables_io.convert(data, tables_io.types.NUMPY_DICT)
    value_names = list(config["bands"])
    error_names = list(config["err_bands"])
    if len(value_names) != len(error_names):
        raise InputError(f"bands has {len(value_names)} names, and err_bands {len(error_names)}")
    if absent_names := [name for name in (*value_names, *error_names) if name not in table]:
        raise InputError(f"the table has no column {', '.join(absent_names)}; set bands, err_bands")
    roles = {"id": config["id_col"], "redshift": config["redshift_col"], "ra": "ra", "dec": "dec"}
    columns = {role: table[name] for role, name in roles.items() if name in table}
    for band, value, error in zip(_name_bands(value_names), value_names, error_names, strict=True):
        is_undetected = np.isclose(table[value], config["nondetect_val"], equal_nan=True)
        columns[f"mag_{band}"] = np.where(is_undetected, NON_DETECTION_CODE, table[value])
        columns[f"mag_err_{band}"] = table[error]
    return columns
