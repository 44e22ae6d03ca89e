"""The hybrid network on the trained MLP's and CNN's layers (Zhou et al. 2022, sect. 3.3)."""

import keras

from zcast.models.keras import cnn, mlp
from zcast.models.keras.hybrid import Hybrid


class Transfer(Hybrid):
    """The pretrained layers are frozen, except for each branch's last dense block."""

    def build_network(self, *, has_batch_norm: bool = True) -> keras.Model:
        network = super().build_network(has_batch_norm=has_batch_norm)
        for layer in network.layers:
            is_pretrained = layer.name.startswith((mlp.LAYER_PREFIX, cnn.LAYER_PREFIX))
            is_last_block = layer.name.startswith((mlp.LAST_BLOCK, cnn.LAST_BLOCK))
            layer.trainable = is_last_block or not is_pretrained
        return network
