"""The registry of networks: the one module that names them and says how they differ.

To add a network, write its `Architecture` in one module, add a `NetworkSpec` here, and add its
recipe to config/recipes/fast.yaml.
"""

from dataclasses import dataclass
from typing import Literal

from zcast.core.errors import InputError
from zcast.core.types import Target

type InputKind = Literal["photometry", "stamps", "light_curves"]
type OutputKind = Literal["logistic_mixture", "gaussian", "histogram"]
type RecipeKind = Literal["ensemble", "variational", "light_curve_cnn"]
type PointEstimate = Literal["mean", "median"]
type CalibrationMethod = Literal["none", "beta", "pit"]

IDEAL_MODELS = ("ideal", "ideal_optimal")  # the mock's Bayes-optimal limits
INPUT_DESCRIPTIONS: dict[InputKind, str] = {
    "photometry": "a table alone",
    "stamps": "stamps",
    "light_curves": "light curves",
}


@dataclass(frozen=True, kw_only=True)
class NetworkSpec:
    """All that the rest of zcast knows of a network without importing it.

    Attributes
    ----------
    module, class_name
        Where its `Architecture` is defined. They are text, so that nothing imports every network,
        and a job's code hash covers only the one that it runs.
    input_kind
        The measurements that it is made for.
    catalog_fluxes
        Whether it also takes a table's fluxes. "optional" ones are taken only if they are
        independent of the stamps or light curves: a mock's are measured on its stamps.
    parents
        The trained networks whose layers it starts from.
    output_kind
        The family of its redshift distribution. A classifier gives class probabilities.
    recipe_kind
        The keys of its recipe; see `recipes.RECIPE_TYPES`.
    has_class_recipe
        Whether it trains as a classifier by a second recipe, `<name>_class`.
    point_estimate
        The statistic of its PDFs that is scored. The papers score the mean, which for a PDF with
        several modes lies between them.
    calibration
        The method that `calibration.method: auto` stands for.
    runtime
        The library that computes its predictions. Training always uses Keras.
    minutes_per_gigabyte
        The time to request for each pass over the dataset: twice what one CPU core took.
    """

    name: str
    module: str
    class_name: str
    input_kind: InputKind
    catalog_fluxes: Literal["required", "optional", "unused"]
    targets: tuple[Target, ...] = ("redshift",)
    parents: tuple[str, ...] = ()
    output_kind: OutputKind
    recipe_kind: RecipeKind
    has_class_recipe: bool = False
    point_estimate: PointEstimate = "mean"
    calibration: CalibrationMethod = "beta"
    runtime: Literal["numpy", "keras"] = "keras"
    minutes_per_gigabyte: float

    def get_recipe_name(self, target: Target) -> str:
        """Return its key in a recipe file and in `training.networks`."""
        return f"{self.name}_class" if target == "class" and self.has_class_recipe else self.name

    def get_parts(self, *, has_catalog_bands: bool) -> tuple[InputKind, ...]:
        """Return the measurements that it reads, from data with or without independent fluxes."""
        takes_fluxes = self.catalog_fluxes == "required" or (
            self.catalog_fluxes == "optional" and has_catalog_bands
        )
        if takes_fluxes and self.input_kind != "photometry":
            return (self.input_kind, "photometry")
        return (self.input_kind,)


# The first network of each input kind is the default for it.
_SPECS = (
    NetworkSpec(
        name="flux_net",
        module="zcast.models.ensembles.flux_net",
        class_name="FluxNet",
        input_kind="photometry",
        catalog_fluxes="required",
        targets=("redshift", "class"),
        output_kind="logistic_mixture",
        recipe_kind="ensemble",
        point_estimate="median",
        calibration="pit",
        runtime="numpy",
        minutes_per_gigabyte=0.02,
    ),
    NetworkSpec(
        name="stamp_net",
        module="zcast.models.ensembles.stamp_net",
        class_name="StampNet",
        input_kind="stamps",
        catalog_fluxes="optional",
        targets=("redshift", "class"),
        output_kind="logistic_mixture",
        recipe_kind="ensemble",
        point_estimate="median",
        calibration="pit",
        runtime="numpy",
        minutes_per_gigabyte=0.03,
    ),
    NetworkSpec(
        name="epoch_net",
        module="zcast.models.ensembles.epoch_net",
        class_name="EpochNet",
        input_kind="light_curves",
        catalog_fluxes="optional",
        targets=("redshift", "class"),
        output_kind="logistic_mixture",
        recipe_kind="ensemble",
        has_class_recipe=True,
        point_estimate="median",
        calibration="pit",
        runtime="numpy",
        minutes_per_gigabyte=0.3,
    ),
    NetworkSpec(
        name="mlp",
        module="zcast.models.keras.mlp",
        class_name="Mlp",
        input_kind="photometry",
        catalog_fluxes="required",
        output_kind="gaussian",
        recipe_kind="variational",
        minutes_per_gigabyte=0.004,
    ),
    NetworkSpec(
        name="cnn",
        module="zcast.models.keras.cnn",
        class_name="Cnn",
        input_kind="stamps",
        catalog_fluxes="unused",
        output_kind="gaussian",
        recipe_kind="variational",
        minutes_per_gigabyte=0.3,
    ),
    NetworkSpec(
        name="hybrid",
        module="zcast.models.keras.hybrid",
        class_name="Hybrid",
        input_kind="stamps",
        catalog_fluxes="required",
        output_kind="gaussian",
        recipe_kind="variational",
        minutes_per_gigabyte=0.35,
    ),
    NetworkSpec(
        name="transfer",
        module="zcast.models.keras.transfer",
        class_name="Transfer",
        input_kind="stamps",
        catalog_fluxes="required",
        parents=("mlp", "cnn"),
        output_kind="gaussian",
        recipe_kind="variational",
        minutes_per_gigabyte=0.12,
    ),
    NetworkSpec(
        name="lci_cnn",
        module="zcast.models.keras.lci_cnn",
        class_name="LciCnn",
        input_kind="light_curves",
        catalog_fluxes="unused",
        targets=("redshift", "class"),
        output_kind="histogram",
        recipe_kind="light_curve_cnn",
        has_class_recipe=True,
        minutes_per_gigabyte=35.0,
    ),
)
NETWORKS = {spec.name: spec for spec in _SPECS}


def get_network_spec(name: str) -> NetworkSpec:
    """Return the registry's entry for `name`, or raise an `InputError` that lists the names."""
    if name not in NETWORKS:
        raise InputError(f"unknown network {name!r}; use one of {', '.join(NETWORKS)}")
    return NETWORKS[name]


def list_networks(*input_kinds: InputKind, target: Target | None = None) -> tuple[str, ...]:
    """Return the names of all networks, or of those for any of `input_kinds` and for `target`."""
    return tuple(
        spec.name
        for spec in NETWORKS.values()
        if (not input_kinds or spec.input_kind in input_kinds)
        and (target is None or target in spec.targets)
    )


def select_network(
    network: str | None, target: Target, *, stamps: bool, light_curves: bool
) -> NetworkSpec:
    """Return `network` if it suits the inputs that are present; for None, the default for them."""
    input_kind: InputKind = "light_curves" if light_curves else "stamps" if stamps else "photometry"
    candidates = list_networks(input_kind, target=target)
    if network is not None and network not in candidates:
        raise InputError(
            f"{network} cannot learn a {target} from {INPUT_DESCRIPTIONS[input_kind]}; "
            f"use {' or '.join(candidates)}"
        )
    return NETWORKS[network or candidates[0]]


def get_point_estimate(model_name: str) -> PointEstimate:
    """Return the statistic that is scored for a network, an ideal model or a baseline."""
    if model_name in NETWORKS:
        return NETWORKS[model_name].point_estimate
    return "median" if model_name in IDEAL_MODELS else "mean"


def get_calibration_method(
    model_name: str, setting: CalibrationMethod | Literal["auto"]
) -> CalibrationMethod:
    """Resolve the `calibration.method` setting for a network or a baseline."""
    if setting != "auto":
        return setting
    return NETWORKS[model_name].calibration if model_name in NETWORKS else "beta"
