import numpy as np
import pytest
from keras import ops

from network_support import make_batch, make_light_curves, make_recipe
from zcast.data.dataset import DatasetMetadata
from zcast.data.observations import Observations
from zcast.models.keras.lci_cnn import LciCnn, LciPreprocessing, pool_nonzero_pixels
from zcast.models.keras.temporal_layers import TemporalConvolutions
from zcast.models.keras.weights import get_weights

pytestmark = pytest.mark.slow


def make_cnn(bin_width=None, **recipe_changes):
    preprocessing = LciPreprocessing(
        median_magnitudes=[0] * 5, first_mjd=0, output_count=3, bin_width=bin_width
    )
    return LciCnn(make_recipe("lci_cnn", **recipe_changes), preprocessing)


def test_full_width_weights_match_table_a1():
    weights = get_weights(make_cnn(width=1).build_network())
    kernel_sizes = {name: value.size for name, value in weights.items() if name.endswith("kernel")}
    assert kernel_sizes["FC1/kernel"] + kernel_sizes["FC2/kernel"] == 11_468_800
    convolutions = [size for name, size in kernel_sizes.items() if name.startswith(("TC", "MC"))]
    assert (len(convolutions), sum(convolutions)) == (30 + 4, 1_683_216)


def test_average_pooling_ignores_empty_pixels():
    image = np.zeros((1, 1700, 5), "f4")
    image[0, [100, 102], 2] = 1, 4
    pooled = np.array(pool_nonzero_pixels(image, 21, 4))
    assert pooled.shape == (1, 5, 425, 1)
    assert pooled[0, 2, 25, 0] == pytest.approx(2.5)
    assert not pooled[0, 1].any()
    assert not pooled[0, :, 40:].any()


@pytest.mark.parametrize(
    ("time_count", "input_count", "sizes"),
    [(850, 1, (11, 41)), (53, 3, (5, 11, 21)), (9, 70, (5,))],
)
def test_folded_convolutions_match_plain_ones(rng, time_count, input_count, sizes):
    x = rng.normal(size=(2, 3, time_count, input_count)).astype("f4")
    layer = TemporalConvolutions({f"TC{size}": size for size in sizes}, 4)
    layer(x)
    expected = []
    for member in layer.members:
        member.bias.assign(rng.normal(size=4))
        kernel = ops.transpose(member.kernel, (1, 0, 2, 3))
        expected.append(ops.conv(x, kernel, padding="same") + member.bias)
    np.testing.assert_allclose(layer(x), np.concatenate(expected, -1), atol=1e-5)


def test_loss_is_cross_entropy_of_true_class_or_bin():
    probability = np.array([[0.1, 0.7, 0.2]] * 2, "f4")
    class_loss = make_cnn().build_loss()(np.array([1, 2], "f4"), probability)
    np.testing.assert_allclose(class_loss, -np.log([0.7, 0.2]), 1e-5)
    compute_bin_loss = make_cnn(0.04, label_blur=0).build_loss()
    bin_loss = compute_bin_loss(np.array([0.039, 0.041], "f4"), probability)
    np.testing.assert_allclose(bin_loss, -np.log([0.1, 0.7]), 1e-5)


def test_bins_cover_labels_and_shifts_only_translate_image(rng):
    metadata = DatasetMetadata(
        bands=tuple("ugriz"),
        data_kind="simulated",
        target="redshift",
        first_mjd=51075,
        highest_redshift=5.09,
    )
    observations = Observations(ids=np.arange(20), light_curves=make_light_curves(20, rng))
    training = make_batch(LciCnn.extract_features(observations))
    preprocessing = LciCnn.fit_preprocessing(training, metadata)
    assert preprocessing.output_count * preprocessing.bin_width > 5.09

    cnn = LciCnn(make_recipe("lci_cnn"), preprocessing)
    copies = cnn.augment_batch(training.select_rows(np.zeros(60, int)), rng)
    images = cnn.encode_inputs(copies.features)["image"]
    assert len(np.unique(images, axis=0)) > 10
    assert len(np.unique(np.sort(images, axis=1), axis=0)) == 1
