"""Layer 4: the networks, their training and storage, and the classical baselines."""
