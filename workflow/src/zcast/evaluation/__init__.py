"""Layer 3: the join with the truth, metrics with their intervals, and tomography."""
