"""Layer 2: readers of tables, stamps and light curves, with column detection and units."""
