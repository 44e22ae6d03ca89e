"""Layer 3: what the networks compute from measurements, and random augmentation of them."""
