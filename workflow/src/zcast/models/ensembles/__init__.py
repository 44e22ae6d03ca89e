"""The ensemble networks, which differ only in their features and predict in NumPy alone."""
