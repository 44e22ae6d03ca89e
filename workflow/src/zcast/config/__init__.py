"""Layer 1: validated settings, column maps, recipes and the network registry."""
