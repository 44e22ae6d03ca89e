"""Which parts of a run go into its report and its metrics.csv."""

from collections.abc import Collection

from zcast.config.studies import STUDY_NAMES

PARTS = ("galaxies", "quasars")
STUDY_PARTS = tuple(f"studies/{name}" for name in STUDY_NAMES)
REPORT_ORDER = ("own", "galaxies", *STUDY_PARTS, "quasars")
PARTS_BY_TARGET = {
    **{part: (part,) for part in PARTS},
    **{f"study_{name}": (f"studies/{name}",) for name in STUDY_NAMES},
    "studies": STUDY_PARTS,
    "results_page": (*PARTS, *STUDY_PARTS),
}


def select_report_parts(
    targets: Collection[str],
    finished_parts: Collection[str],
    *,
    has_own_data: bool,
    included_studies: Collection[str] = (),
) -> dict[str, bool]:
    """Return each part's directory, in the report's order, and whether to bring it up to date.

    `finished_parts` that no target requests are kept as they are. A study is never kept in that
    way, and brings the galaxies up to date, or the report could show two mocks as one.
    A target that requests the galaxies also requests `included_studies`.
    """
    requested = {part for target in targets for part in PARTS_BY_TARGET.get(target, ())}
    if "all" in targets or not requested:
        requested |= {"own"} if has_own_data else set(PARTS)
    if "galaxies" in requested:
        requested |= {f"studies/{name}" for name in included_studies}
    if not requested.isdisjoint(STUDY_PARTS) and "galaxies" in finished_parts:
        requested.add("galaxies")
    return {
        part: part in requested
        for part in REPORT_ORDER
        if part in requested or part in finished_parts
    }
