"""One labelled, dereddened sample of light curves from the Stripe 82 sources."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from zcast.core.errors import InputError
from zcast.core.ids import IdIndex
from zcast.core.types import Array, DataKind
from zcast.data.dataset import Dataset, DatasetMetadata
from zcast.data.observations import LightCurves
from zcast.features.light_curve_images import MAX_SPAN_DAYS
from zcast.readers.stripe82_archive import SDSS_BANDS
from zcast.surveys.stripe82 import provider_files
from zcast.surveys.stripe82.extinction import (
    EXTINCTION_COEFFICIENTS,
    estimate_reddening,
    remove_extinction,
)
from zcast.surveys.stripe82.labels import CLASSES, OTHER, QUASAR, assign_labels
from zcast.surveys.stripe82.provider_files import SourceCatalog
from zcast.surveys.stripe82.simulated_stars import simulate_stars

logger = logging.getLogger(__name__)


def build_sample(paths: Mapping[str, Path], *, data_kind: DataKind, seed: int) -> Dataset:
    """Read, merge and label the Stripe 82 sources.

    Parameters
    ----------
    paths
        The files of `QuasarsConfig.list_sample_files`, by key. `variables` and `variable_curves`
        add the whole catalogue, and without them `members` lists its ids. `stars` adds simulated
        stars. `later_quasars` labels the quasars that only DR14 confirmed.
    data_kind
        Whether the files are real or stand-ins, for the metadata.
    seed
        The run's seed, for the simulated stars.

    Returns
    -------
    Dataset
        Real objects in order of id, then simulated ones, without a split or a target. `redshift`
        is NaN where unknown, also for a quasar. The annotations are `label`, `ebv`,
        `paper_subset`, `simulated` and `classified` (docs/formats.md).
    """
    rr_lyrae = provider_files.read_rr_lyrae(paths["rr_lyrae"], paths["rr_lyrae_curves"])
    sources = [rr_lyrae, provider_files.read_quasars(paths["quasars"], paths["quasar_curves"])]
    has_whole_catalog = "variables" in paths
    if has_whole_catalog:
        variables = provider_files.read_variables(paths["variables"], paths["variable_curves"])
        sources.insert(0, variables)
        member_ids = variables.ids
    else:
        member_ids = provider_files.read_member_ids(paths["members"])
    delta_scuti_ids = provider_files.read_delta_scuti_ids(paths["delta_scuti"])
    pulsator_ids = np.concatenate([rr_lyrae.ids, delta_scuti_ids])
    dr14_ids = np.empty(0, int)
    if "later_quasars" in paths:
        dr14_ids = provider_files.read_id_list(paths["later_quasars"])

    objects = merge_sources(sources)
    real_count = objects.row_count
    if "stars" in paths:
        stars = provider_files.read_stars(paths["stars"])
        stars = stars.select_rows(~np.isin(stars.ids, np.concatenate([objects.ids, pulsator_ids])))
        simulated_stars = simulate_stars(stars, objects, seed=seed)
        objects = SourceCatalog.concatenate_rows([objects, simulated_stars])

    is_simulated = np.arange(objects.row_count) >= real_count
    label = assign_labels(
        objects.ids, objects.redshift, pulsator_ids=pulsator_ids, dr14_ids=dr14_ids
    )
    label[is_simulated] = OTHER  # only its id is a real object's, so no spectrum applies to it
    is_member = np.isin(objects.ids, member_ids) & ~is_simulated
    # Beside the whole catalogue, a real object from outside it differs by its selection alone.
    is_classified = is_member | is_simulated | (not has_whole_catalog)

    counts = _count_objects(label, objects.redshift, is_simulated)
    logger.info("objects: %s", counts)
    metadata = DatasetMetadata(
        bands=SDSS_BANDS,
        data_kind=data_kind,
        classes=CLASSES,
        highest_redshift=float(np.nanmax(objects.redshift)),
        extinction=dict(zip(SDSS_BANDS, EXTINCTION_COEFFICIENTS.tolist(), strict=True)),
        first_mjd=_find_first_mjd(objects.light_curves),
        counts=dict(counts),
    )
    return Dataset(
        ids=objects.ids,
        ra=objects.ra,
        dec=objects.dec,
        light_curves=objects.light_curves,
        redshift=objects.redshift,
        metadata=metadata,
        annotations={
            "label": label,
            "ebv": objects.ebv,
            "paper_subset": is_member,
            "simulated": is_simulated,
            "classified": is_classified,
        },
    )


def merge_sources(sources: Sequence[SourceCatalog]) -> SourceCatalog:
    """Return each object once, in order of id, with its extinction estimated and removed.

    An object takes the position and light curve of the first source that lists it, and the
    redshift of the last source that has one (NaN if none does).
    """
    rows = SourceCatalog.concatenate_rows(sources)
    objects = rows.select_rows(np.unique(rows.ids, return_index=True)[1])
    logger.info("%d distinct objects in %d rows", objects.row_count, rows.row_count)

    last_first = np.flatnonzero(rows.redshift > 0)[::-1]
    redshift_rows = IdIndex(rows.ids[last_first]).find_rows(objects.ids)
    has_redshift = redshift_rows >= 0
    redshift = np.full(objects.row_count, np.nan)
    redshift[has_redshift] = rows.redshift[last_first[redshift_rows[has_redshift]]]

    ebv = estimate_reddening(objects, rows)
    light_curves = remove_extinction(objects.light_curves, ebv)
    return replace(objects, redshift=redshift, ebv=ebv, light_curves=light_curves)


def _find_first_mjd(curves: LightCurves) -> float:
    """Return the first whole MJD, refusing curves that a light-curve image cannot span."""
    first_mjd = float(np.floor(min(mjd[0] for mjd in curves.mjd)))
    span = max(mjd[-1] for mjd in curves.mjd) - first_mjd
    if span >= MAX_SPAN_DAYS:
        raise InputError(
            f"the light curves span {span:.0f} days, but an image holds {MAX_SPAN_DAYS:.0f}"
        )
    return first_mjd


def _count_objects(label: Array, redshift: Array, is_simulated: Array) -> dict[str, int]:
    """Count the objects of each non-empty group, for the report. The groups are disjoint."""
    suffix = np.select(
        [is_simulated, (label == QUASAR) & np.isnan(redshift)],
        [", simulated", ", without redshift"],
        "",
    )
    return {
        CLASSES[class_index] + group: int(np.sum((label == class_index) & (suffix == group)))
        for class_index, group in sorted(set(zip(label.tolist(), suffix.tolist(), strict=True)))
    }
