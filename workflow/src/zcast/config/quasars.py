"""The `quasars:` section, and the models that it may list besides the registry's networks."""

from dataclasses import dataclass
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, ValidationInfo, field_validator, model_validator

from zcast.config.base import ConfigModel
from zcast.config.registry import list_networks
from zcast.config.sections import SplitsConfig
from zcast.core.types import Target

TARGETS: tuple[Target, ...] = ("class", "redshift")
PAPER_CNN = "lci_cnn"  # the network that `cnn_folds` limits
PREFERRED_NETWORK = "epoch_net"  # selects the candidates and gives their redshifts, if listed


@dataclass(frozen=True)
class BaselineSpec:
    """A classical model, or with `members` a rule that combines those models' predictions."""

    targets: tuple[Target, ...]
    members: tuple[str, ...] = ()


BASELINES = {
    "forest": BaselineSpec(("class", "redshift")),
    "knn": BaselineSpec(("redshift",)),
    "linear_svm": BaselineSpec(("redshift",)),
    "svm": BaselineSpec(("redshift",)),
    "gp": BaselineSpec(("redshift",)),
    "knn_cnn": BaselineSpec(("redshift",), members=("knn", PAPER_CNN)),
    "cnn_forest": BaselineSpec(("class",), members=(PAPER_CNN, "forest")),
}


def list_classical_models(target: Target) -> list[str]:
    """Return the models that are fitted to summary features and can predict `target`."""
    return [name for name, spec in BASELINES.items() if target in spec.targets and not spec.members]


def list_quasar_models(target: Target) -> list[str]:
    """Return every light-curve network and baseline that can predict `target`."""
    baselines = [name for name, spec in BASELINES.items() if target in spec.targets]
    return [*list_networks("light_curves", target=target), *baselines]


def get_members(model: str) -> tuple[str, ...]:
    """Return the models that `model` combines, or `model` alone if it combines none."""
    members = BASELINES[model].members if model in BASELINES else ()
    return members or (model,)


def _check_unique(names: tuple[str, ...]) -> tuple[str, ...]:
    if len(set(names)) < len(names):
        raise ValueError(f"must not repeat a name; got {list(names)}")
    return names


type FileName = Annotated[str, Field(min_length=1)]
type ModelNames = Annotated[tuple[str, ...], Field(min_length=1), AfterValidator(_check_unique)]


class FoldTestFractions(ConfigModel):
    """The fraction of objects that each fold tests, by target."""

    class_: float | None = Field(
        None,
        alias="class",
        gt=0,
        le=0.5,
        description="Fraction of objects that each class fold tests; `null` for 1 / `folds`, "
        "which is also the minimum.",
    )
    redshift: float | None = Field(
        None,
        gt=0,
        le=0.5,
        description="The same fraction for each redshift fold. Below 1 / `folds`, some quasars "
        "are never tested.",
    )


class FoldTrainingFractions(ConfigModel):
    """The fraction of objects that each fold trains on, by target."""

    class_: float | None = Field(
        None,
        alias="class",
        gt=0,
        lt=1,
        description="Fraction of objects that each class fold trains on. Those that neither train "
        "nor test are divided equally between validation and calibration. `null` for the "
        "fractions in `splits`.",
    )
    redshift: float | None = Field(
        None, gt=0, lt=1, description="The same fraction for each redshift fold."
    )


class CandidatesConfig(ConfigModel):
    """How the candidate catalogue is selected."""

    classifier: str | None = Field(
        None,
        description="The one of `classifiers` that selects candidates; `null` for `epoch_net` if "
        "it is listed, else `lci_cnn`.",
    )
    regressor: str | None = Field(
        None,
        description="The one of `regressors` that gives their redshifts; `null` for `epoch_net` "
        "if it is listed, else `knn_cnn`.",
    )
    recall: float = Field(
        0.97,
        gt=0,
        le=1,
        description="Fraction of the calibration quasars that the threshold keeps.",
    )


class Stripe82Files(ConfigModel):
    """Each input file, as a name in resources/sources.tsv or as a path."""

    quasars: FileName = Field(
        "stripe82/DB_QSO_S82.dat.gz", description="The quasar table of MacLeod et al. 2012."
    )
    quasar_curves: FileName = Field(
        "stripe82/QSO_S82.tar.gz", description="The light curves of those quasars."
    )
    rr_lyrae: FileName = Field(
        "stripe82/table3.dat.gz", description="The RR Lyrae table (table 3) of Sesar et al. 2010."
    )
    rr_lyrae_curves: FileName = Field(
        "stripe82/table1.tar.gz", description="The light curves of those RR Lyrae."
    )
    delta_scuti: FileName = Field(
        "stripe82/uwvsc/delta_scuti.txt", description="The ids of the delta Scuti stars."
    )
    variables: FileName = Field(
        "stripe82/stripe82candidateVar_v1.1.dat.gz", description="The variable-source catalogue."
    )
    variable_curves: FileName = Field(
        "stripe82/AllLCs.tar.gz", description="The light curves of that catalogue."
    )
    members: FileName = Field(
        "stripe82/uwvsc/feature_matrix.csv",
        description="The ids of that catalogue, for runs that do not read it.",
    )
    stars: FileName = Field(
        "stripe82/uwvsc/nQSO_sample_data4",
        description="Colours and amplitudes for the simulated variables.",
    )
    later_quasars: FileName = Field(
        "stripe82/uwvsc/ID_spec_QSO",
        description="The ids of the quasars that SDSS DR14 confirmed; see `blind_dr14`.",
    )


class QuasarsConfig(ConfigModel):
    """The Stripe 82 sample, its folds and its models.

    Validation replaces each None outside `train_fraction` by the value it stands for.
    """

    others: Annotated[
        tuple[Literal["catalog", "simulated"], ...], AfterValidator(_check_unique)
    ] = Field(
        ("catalog",),
        min_length=1,
        description="The source of the variables that are neither quasars nor RR Lyrae: "
        "`catalog`, the whole variable-source catalogue, or `simulated`.",
    )
    blind_dr14: bool = Field(
        False,
        description="Leave the quasars that only DR14 confirmed in the class `other`, as a blind "
        "test of the candidates. Otherwise they are labelled as quasars.",
    )
    folds: int = Field(5, ge=2, le=20, description="Cross-validation folds, each its own job.")
    cnn_folds: int | None = Field(
        None,
        ge=1,
        validate_default=True,
        description="How many of those folds `lci_cnn` runs; `null` for all.",
    )
    test_fraction: FoldTestFractions = Field(
        alias="test_share",
        default_factory=FoldTestFractions,
        validate_default=True,
        description="The fraction of objects that each fold tests, by target.",
    )
    train_fraction: FoldTrainingFractions = Field(
        default_factory=FoldTrainingFractions,
        description="The fraction of objects that each fold trains on, by target.",
    )
    classifiers: ModelNames = Field(
        ("lci_cnn", "forest", "cnn_forest", "epoch_net"),
        description="The classifiers to score: any light-curve network, `forest` or `cnn_forest`.",
    )
    regressors: ModelNames = Field(
        ("lci_cnn", "knn", "knn_cnn", "svm", "forest", "gp", "epoch_net"),
        description="The redshift models to score: any light-curve network, `knn`, `knn_cnn`, "
        "`linear_svm`, `svm`, `forest` or `gp`.",
    )
    feature_search: bool = Field(
        False,
        description="Give each classical redshift model, in each fold, the best of all 31 "
        "combinations of feature groups. Otherwise its features are fixed.",
    )
    calibrate_cnn: bool = Field(
        True,
        description="Calibrate the redshift PDFs of `lci_cnn`, which also moves their means.",
    )
    knn_above: float = Field(
        2.5, gt=0, description="The kNN redshift above which `knn_cnn` uses the kNN."
    )
    area: float = Field(275, gt=0, description="Square degrees that the sample covers.")
    candidates: CandidatesConfig = Field(
        default_factory=CandidatesConfig,
        validate_default=True,
        description="How the candidate catalogue is selected.",
    )
    files: Stripe82Files = Field(default_factory=Stripe82Files, description="The input files.")

    # `info.data` lacks an earlier field that was invalid; that fault is reported by itself.

    @field_validator("cnn_folds")
    @classmethod
    def _complete_cnn_folds(cls, cnn_folds: int | None, info: ValidationInfo) -> int | None:
        return cnn_folds or info.data.get("folds")

    @field_validator("test_fraction")
    @classmethod
    def _complete_test_fractions(
        cls, fractions: FoldTestFractions, info: ValidationInfo
    ) -> FoldTestFractions:
        if "folds" not in info.data:
            return fractions
        completed = {name: value or 1 / info.data["folds"] for name, value in fractions}
        return fractions.model_copy(update=completed)

    @field_validator("classifiers", "regressors")
    @classmethod
    def _check_models(cls, models: tuple[str, ...], info: ValidationInfo) -> tuple[str, ...]:
        choices = list_quasar_models("class" if info.field_name == "classifiers" else "redshift")
        for model in models:
            if model not in choices:
                raise ValueError(f"{model!r} is not one of {', '.join(choices)}")
        return models

    @field_validator("candidates")
    @classmethod
    def _complete_candidates(
        cls, candidates: CandidatesConfig, info: ValidationInfo
    ) -> CandidatesConfig:
        def select_default(list_name: str, paper_model: str) -> str:
            is_listed = PREFERRED_NETWORK in info.data.get(list_name, ())
            return PREFERRED_NETWORK if is_listed else paper_model

        completed = {
            "classifier": candidates.classifier or select_default("classifiers", PAPER_CNN),
            "regressor": candidates.regressor or select_default("regressors", "knn_cnn"),
        }
        return candidates.model_copy(update=completed)

    @model_validator(mode="after")
    def _check_folds(self) -> Self:
        if self.get_fold_count(PAPER_CNN) > self.folds:
            raise ValueError(
                f"must satisfy cnn_folds <= folds; got {self.cnn_folds} > {self.folds}"
            )
        if (class_fraction := self.get_test_fraction("class")) < 1 / self.folds:
            raise ValueError(
                "class folds must satisfy test_share >= 1 / folds; "
                f"got {class_fraction} < 1 / {self.folds}"
            )
        for target in TARGETS:
            training_fraction = self.get_training_fraction(target)
            test_fraction = self.get_test_fraction(target)
            if training_fraction is not None and training_fraction + test_fraction >= 1:
                raise ValueError(
                    f"{target} folds must satisfy train_fraction + test_share < 1; "
                    f"got {training_fraction} + {test_fraction}"
                )
        return self

    @model_validator(mode="after")
    def _check_candidates(self) -> Self:
        classifier = self.candidates.classifier
        regressor = self.candidates.regressor
        if classifier is None or classifier not in self.classifiers:
            raise ValueError(
                f"candidates.classifier must be one of quasars.classifiers; got {classifier!r}"
            )
        if regressor is None or regressor not in self.regressors:
            raise ValueError(
                f"candidates.regressor must be one of quasars.regressors; got {regressor!r}"
            )
        regressor_folds = self.get_fold_count(regressor)
        classifier_tests_more = self.get_fold_count(classifier) > regressor_folds or (
            self.get_test_fraction("class") > self.get_unlabelled_test_fraction()
        )
        if regressor_folds < self.folds and classifier_tests_more:
            raise ValueError(
                "with cnn_folds below folds, some candidates would lack a redshift; "
                "set quasars.candidates.regressor to knn"
            )
        return self

    def get_models(self, target: Target) -> tuple[str, ...]:
        """Return `classifiers` or `regressors`, whichever predict `target`."""
        return self.classifiers if target == "class" else self.regressors

    def list_required_networks(self, target: Target) -> list[str]:
        """Return the networks that the models for `target` are, or combine, each once."""
        members = (member for model in self.get_models(target) for member in get_members(model))
        return [member for member in dict.fromkeys(members) if member not in BASELINES]

    def get_fold_count(self, model: str) -> int:
        """Return how many folds `model` runs: `cnn_folds` if it needs the CNN, else `folds`."""
        is_limited = PAPER_CNN in get_members(model)
        return self.cnn_folds if is_limited and self.cnn_folds else self.folds

    def get_test_fraction(self, target: Target) -> float:
        """Return the fraction of objects that each fold for `target` tests."""
        fraction = self.test_fraction.class_ if target == "class" else self.test_fraction.redshift
        return fraction or 1 / self.folds

    def get_unlabelled_test_fraction(self) -> float:
        """Return the fraction of the objects without a redshift that a redshift fold predicts."""
        return max(self.get_test_fraction("redshift"), 1 / self.folds)

    def get_training_fraction(self, target: Target) -> float | None:
        """Return the fraction of objects that each fold for `target` trains on, if it is set."""
        return self.train_fraction.class_ if target == "class" else self.train_fraction.redshift

    def resolve_splits(self, target: Target, defaults: SplitsConfig) -> SplitsConfig:
        """Return the splits of a `target` fold; `defaults` apply without `train_fraction`."""
        fractions = {"test": self.get_test_fraction(target)}
        if (training_fraction := self.get_training_fraction(target)) is not None:
            held_out_fraction = 1 - training_fraction / (1 - fractions["test"])
            fractions |= dict.fromkeys(("validation", "calibration"), held_out_fraction / 2)
        return defaults.model_copy(update=fractions)

    def is_calibrated(self, model: str) -> bool:
        """Return whether `calibration.method` applies to the redshift PDFs of `model`."""
        return self.calibrate_cnn or model != PAPER_CNN

    def list_searched_models(self) -> list[str]:
        """Return the classical models, among `regressors` or their members, with a search."""
        members = {member for model in self.regressors for member in get_members(model)}
        classical_models = list_classical_models("redshift") if self.feature_search else []
        return [model for model in classical_models if model in members]

    def list_sample_files(self) -> dict[str, str]:
        """Return the names of the files that the labelled sample is built from, by `files` key."""
        keys = ["quasars", "quasar_curves", "rr_lyrae", "rr_lyrae_curves", "delta_scuti"]
        keys += ["variables", "variable_curves"] if "catalog" in self.others else ["members"]
        if "simulated" in self.others:
            keys.append("stars")
        if not self.blind_dr14:
            keys.append("later_quasars")
        return {key: getattr(self.files, key) for key in keys}
