"""The only package that imports Keras: the trainer, layers, and the papers' networks."""
