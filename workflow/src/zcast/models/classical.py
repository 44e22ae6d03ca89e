"""The classical models of Pasquet-Itam & Pasquet 2018, sections 5.3 and 6.

They return raw outputs in a network's layout, shape (object_count, draw_count, output_count):
class probabilities, or the mean and standard deviation of a Gaussian per draw.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.gaussian_process import GaussianProcessRegressor, kernels
from sklearn.impute import SimpleImputer
from sklearn.neighbors import NearestNeighbors
from sklearn.preprocessing import QuantileTransformer, RobustScaler
from sklearn.svm import SVR, LinearSVR

from zcast.core.types import Array
from zcast.features.summary_features import FeatureGroup, SummaryFeatures

TREE_COUNT = 400
TREES_PER_GAUSSIAN = 10
NEIGHBOUR_COUNT = 6
GAUSSIAN_WIDTH = 0.03  # times (1 + z): about each neighbour, group of trees or point estimate
# A Gaussian process costs the cube of its object count.
GP_MAX_TUNING_OBJECTS = 1000
GP_MAX_TRAINING_OBJECTS = 8000
# The kernels' widths suit the four colours, and grow with the square root of the feature count.
COLOUR_COUNT = 4
SVM_EPSILON = 0.05
SEARCH_VALIDATION_FRACTION = 0.25
SEARCH_MAX_TRAINING_OBJECTS = 3000
FEATURE_GROUPS: tuple[FeatureGroup, ...] = (
    "mean",
    "colour",
    "error",
    "amplitude",
    "variability",
)
FEATURE_COMBINATIONS = tuple(
    groups
    for group_count in range(1, len(FEATURE_GROUPS) + 1)
    for groups in combinations(FEATURE_GROUPS, group_count)
)


@dataclass(frozen=True)
class Regressor:
    """`predict` maps (training matrix, training redshifts, query matrix, seed) to raw outputs."""

    predict: Callable[[Array, Array, Array, int], Array]
    feature_groups: tuple[FeatureGroup, ...]


def predict_classes(
    training: SummaryFeatures,
    class_index: Array,
    query: SummaryFeatures,
    *,
    class_count: int,
    seed: int,
) -> Array:
    """Fit a random forest, and return probabilities of shape (query_count, 1, `class_count`).

    A class that `class_index` lacks gets probability 0.
    """
    training_matrix, query_matrix = _build_matrices(training, query, FEATURE_GROUPS)
    forest = RandomForestClassifier(TREE_COUNT, random_state=seed)
    forest.fit(training_matrix, class_index)
    probability = np.zeros((query.row_count, 1, class_count))
    probability[:, 0, forest.classes_] = forest.predict_proba(query_matrix)
    return probability


def predict_redshifts(
    model: str,
    training: SummaryFeatures,
    redshift: Array,
    query: SummaryFeatures,
    *,
    seed: int,
    groups: Sequence[FeatureGroup] | None = None,
) -> Array:
    """Fit `REGRESSORS[model]`, and return Gaussians of shape (query_count, gaussian_count, 2).

    `groups` replace the regressor's own `feature_groups`.
    """
    regressor = REGRESSORS[model]
    groups = groups or regressor.feature_groups
    if "variability" in groups:
        training, query = _normalize_variability(training, query)
    training_matrix, query_matrix = _build_matrices(training, query, groups)
    return regressor.predict(training_matrix, redshift, query_matrix, seed)


def score_feature_combinations(
    model: str, training: SummaryFeatures, redshift: Array, *, seed: int
) -> Array:
    """Return the mean absolute redshift error of `model` with each of `FEATURE_COMBINATIONS`.

    A random `SEARCH_VALIDATION_FRACTION` of `training` is scored, by models that are fitted to at
    most `SEARCH_MAX_TRAINING_OBJECTS` of the rest.
    """
    order = np.random.default_rng(seed).permutation(training.row_count)
    validation_count = round(SEARCH_VALIDATION_FRACTION * training.row_count)
    validation_rows = order[:validation_count]
    fitted_rows = order[validation_count:][:SEARCH_MAX_TRAINING_OBJECTS]
    fitted = training.select_rows(fitted_rows)
    validation = training.select_rows(validation_rows)
    errors = []
    for groups in FEATURE_COMBINATIONS:
        gaussians = predict_redshifts(
            model, fitted, redshift[fitted_rows], validation, seed=seed, groups=groups
        )
        errors.append(np.abs(gaussians[..., 0].mean(axis=1) - redshift[validation_rows]).mean())
    return np.array(errors)


def predict_knn_means(
    training: SummaryFeatures,
    redshift: Array,
    query: SummaryFeatures,
    groups: Sequence[FeatureGroup],
    max_neighbour_count: int,
) -> Array:
    """Return the kNN's estimates in the features `groups`, for each number of neighbours.

    Column k - 1 of the result, shape (query_count, `max_neighbour_count`), is the mean redshift of
    the k nearest training objects.
    """
    training_matrix, query_matrix = _build_matrices(training, query, groups)
    neighbours = _find_neighbours(training_matrix, query_matrix, max_neighbour_count)
    return redshift[neighbours].cumsum(axis=1) / np.arange(1, max_neighbour_count + 1)


def _build_matrices(
    training: SummaryFeatures, query: SummaryFeatures, groups: Sequence[FeatureGroup]
) -> tuple[Array, Array]:
    """Stack `groups` for both sets, replacing NaN by the training set's medians."""
    imputer = SimpleImputer(strategy="median")
    training_matrix = imputer.fit_transform(training.stack_groups(groups))
    return training_matrix, imputer.transform(query.stack_groups(groups))


def _normalize_variability(
    training: SummaryFeatures, query: SummaryFeatures
) -> tuple[SummaryFeatures, SummaryFeatures]:
    """Replace each variability feature by its quantile in `training`.

    Raw values, such as a reduced chi-squared, span decades and would determine every distance.
    """
    transformer = QuantileTransformer(n_quantiles=min(training.row_count, 1000), subsample=None)
    transformer.fit(training.variability)
    return (
        replace(training, variability=transformer.transform(training.variability)),
        replace(query, variability=transformer.transform(query.variability)),
    )


def _find_neighbours(training: Array, query: Array, neighbour_count: int) -> Array:
    """Return rows of `training`, shape (query_count, `neighbour_count`), nearest first."""
    return NearestNeighbors(n_neighbors=neighbour_count).fit(training).kneighbors(query)[1]


def _make_gaussians(means: Array) -> Array:
    return np.stack([means, GAUSSIAN_WIDTH * (1 + means)], axis=-1)


def _predict_with_knn(training: Array, redshift: Array, query: Array, seed: int) -> Array:
    return _make_gaussians(redshift[_find_neighbours(training, query, NEIGHBOUR_COUNT)])


def _predict_with_forest(training: Array, redshift: Array, query: Array, seed: int) -> Array:
    forest = RandomForestRegressor(TREE_COUNT, random_state=seed, max_features=0.5)
    forest.fit(training, redshift)
    by_tree = np.column_stack([tree.predict(query) for tree in forest.estimators_])
    return _make_gaussians(by_tree.reshape(len(query), -1, TREES_PER_GAUSSIAN).mean(axis=2))


def _predict_with_linear_svm(training: Array, redshift: Array, query: Array, seed: int) -> Array:
    """The width is the RMS training residual, which is far above `GAUSSIAN_WIDTH`."""
    scaler = RobustScaler().fit(training)
    scaled_training = scaler.transform(training)
    svm = LinearSVR(epsilon=SVM_EPSILON, loss="squared_epsilon_insensitive", dual=False)
    svm.fit(scaled_training, redshift)
    sigma = np.sqrt(np.mean((svm.predict(scaled_training) - redshift) ** 2))
    mean = svm.predict(scaler.transform(query)).clip(0)
    return np.stack([mean, np.full_like(mean, sigma)], axis=-1)[:, None]


def _predict_with_svm(training: Array, redshift: Array, query: Array, seed: int) -> Array:
    scaler = RobustScaler().fit(training)
    svm = SVR(C=3.0, gamma=COLOUR_COUNT / training.shape[1], epsilon=SVM_EPSILON)
    svm.fit(scaler.transform(training), redshift)
    return _make_gaussians(svm.predict(scaler.transform(query)).clip(0)[:, None])


def _predict_with_gp(training: Array, redshift: Array, query: Array, seed: int) -> Array:
    """Tune the kernel on a random subset, then condition on a larger one with it fixed."""
    scaler = RobustScaler().fit(training)
    order = np.random.default_rng(seed).permutation(len(training))
    tuning_rows = order[:GP_MAX_TUNING_OBJECTS]
    training_rows = order[:GP_MAX_TRAINING_OBJECTS]

    matern = kernels.Matern(np.sqrt(training.shape[1] / COLOUR_COUNT), nu=1.5)
    kernel = kernels.ConstantKernel() * matern + kernels.WhiteKernel(0.2)
    tuned = GaussianProcessRegressor(kernel, normalize_y=True)
    tuned.fit(scaler.transform(training[tuning_rows]), redshift[tuning_rows])
    process = GaussianProcessRegressor(tuned.kernel_, optimizer=None, normalize_y=True)
    process.fit(scaler.transform(training[training_rows]), redshift[training_rows])
    mean, sigma = process.predict(scaler.transform(query), return_std=True)
    return np.stack([mean, sigma], axis=-1)[:, None]


REGRESSORS = {
    "knn": Regressor(_predict_with_knn, ("colour",)),
    "forest": Regressor(_predict_with_forest, ("colour", "mean", "amplitude")),
    "linear_svm": Regressor(_predict_with_linear_svm, ("colour",)),
    "svm": Regressor(_predict_with_svm, ("colour",)),
    "gp": Regressor(_predict_with_gp, ("colour",)),
}
