"""Layer 1: datasets and their parts, splits, and the HDF5 store."""
