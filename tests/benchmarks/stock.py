"""The paper's networks as a competent user would write them with stock TensorFlow Probability."""

import numpy as np
import tensorflow as tf
import tensorflow_probability as tfp
import tf_keras
from tf_keras import layers

from zcast.config.registry import get_network_spec
from zcast.core.records import concatenate_columns
from zcast.models.architecture import Batch, import_architecture
from zcast.models.keras.fused_layers import list_named_layers

USES_XLA = {"mlp": True, "cnn": False, "hybrid": False, "transfer": False}  # the faster on a CPU


def fit_architecture(network, dataset, recipe):
    """Return zcast's architecture, which encodes the inputs, and the train split as a `Batch`."""
    architecture_type = import_architecture(get_network_spec(network))
    training = dataset.select_splits("train")
    labels = training.labels.astype("f4")
    batch = Batch(architecture_type.extract_features(training), labels, np.ones_like(labels))
    preprocessing = architecture_type.fit_preprocessing(batch, dataset.metadata)
    return architecture_type(recipe, preprocessing), batch


def build_model(network, architecture, sample_count):
    """The KL term is divided by the augmented `sample_count`, as in the authors' code."""
    preprocessing = architecture.preprocessing

    def compute_divergence(posterior, prior, _):
        return tfp.distributions.kl_divergence(posterior, prior) / sample_count

    def add_activation(x):
        return layers.ReLU()(layers.BatchNormalization(momentum=0.95)(x))

    def add_dense(x, unit_count):
        return tfp.layers.DenseFlipout(unit_count, kernel_divergence_fn=compute_divergence)(x)

    def add_convolution(x, channel_count, size):
        return tfp.layers.Convolution2DFlipout(
            channel_count, size, 2, "same", kernel_divergence_fn=compute_divergence
        )(x)

    def add_pointwise(x, channel_count, strides=1):
        return add_activation(layers.Conv2D(channel_count, 1, strides)(x))

    inputs = {}
    branches = []
    if network != "cnn":
        inputs["fluxes"] = layers.Input(len(preprocessing.feature_mean))
        x = layers.ReLU()(add_dense(inputs["fluxes"], 40))
        for _ in range(5):
            x = add_activation(add_dense(x, 40))
        branches.append(x)
    if network != "mlp":
        size = preprocessing.stamp_size
        inputs["stamps"] = layers.Input((size, size, len(preprocessing.background)))
        x = layers.LeakyReLU()(add_convolution(inputs["stamps"], 32, 3))
        for _ in range(3):
            x = layers.Concatenate()(
                [
                    add_pointwise(x, 16, 2),
                    add_activation(add_convolution(add_pointwise(x, 16), 32, 3)),
                    add_activation(add_convolution(add_pointwise(x, 8), 16, 5)),
                    add_pointwise(layers.MaxPooling2D(3, 2, "same")(x), 8),
                ]
            )
        branches.append(add_activation(add_dense(layers.GlobalAveragePooling2D()(x), 40)))
    x = branches[0]
    if len(branches) == 2:
        x = layers.Concatenate()(branches)
        for _ in range(6):
            x = add_activation(add_dense(x, 80))
    raw = add_dense(x, 2)
    sigma = 0.001 + tf.nn.softplus(architecture.recipe.sigma_gain * raw[:, 1])
    return tf_keras.Model(inputs, tf.stack([raw[:, 0], sigma], axis=1))


def copy_weights(zcast_network, model):
    """Assign a zcast network's weights to a stock `model`.

    Keras orders layers by their depth, which differs between the two. But both create their layers
    of each kind and shape in the same order, and a stock layer's name holds its creation index.
    """

    def group_by_shapes(ordered_layers):
        groups = {}
        for layer in ordered_layers:
            if shapes := tuple(tuple(weight.shape) for weight in layer.weights):
                groups.setdefault(shapes, []).append(layer)
        return groups

    sources = group_by_shapes(sorted(list_named_layers(zcast_network.layers), key=_get_zcast_rank))
    targets = group_by_shapes(sorted(model.layers, key=_get_creation_index))
    for shapes, target_layers in targets.items():
        for source, target in zip(sources[shapes], target_layers, strict=True):
            target.set_weights([weight.numpy() for weight in source.weights])


def _get_creation_index(layer):
    suffix = layer.name.rpartition("_")[2]
    return int(suffix) if suffix.isdigit() else 0


def _get_zcast_rank(layer):
    """Return a key that sorts like creation: flux_1, flux_last, stamp_1_1x1, stamp_1_3x3_in."""
    name = layer.name.removesuffix("_norm")
    return name.startswith("joint"), name if name.endswith("_in") else f"{name}~"


def compile_model(network, model, learning_rate):
    def compute_loss(redshift, outputs):
        normal = tfp.distributions.Normal(outputs[:, 0], outputs[:, 1])
        return -normal.log_prob(tf.reshape(redshift, [-1]))

    optimizer = tf_keras.optimizers.Adam(learning_rate)
    model.compile(optimizer, compute_loss, jit_compile=USES_XLA[network])


def make_augmented_copies(network, architecture, batch):
    """Return the inputs and labels of the paper's 50 realisations or 8 orientations."""
    if network == "cnn":
        stamps = architecture.encode_inputs(batch.features)["stamps"]
        flips = (stamps, stamps[:, ::-1])
        copies = [{"stamps": np.rot90(flip, k, (1, 2))} for flip in flips for k in range(4)]
    else:
        rng = np.random.default_rng(0)
        copies = [
            architecture.encode_inputs(architecture.augment_batch(batch, rng).features)
            for _ in range(architecture.recipe.repeats)
        ]
    return concatenate_columns(copies), np.tile(batch.labels, len(copies))


def make_sampler(network, model):
    """Return a function from inputs and `pass_count` to shape (object_count, pass_count, 2)."""
    run_pass = tf.function(model, jit_compile=USES_XLA[network], reduce_retracing=True)
    batch_size = 4096 if network == "mlp" else 128

    def sample_outputs(inputs, pass_count):
        parts = []
        for start in range(0, len(next(iter(inputs.values()))), batch_size):
            batch = {name: tf.constant(x[start : start + batch_size]) for name, x in inputs.items()}
            parts.append(np.stack([run_pass(batch) for _ in range(pass_count)], axis=1))
        return np.concatenate(parts)

    return sample_outputs
