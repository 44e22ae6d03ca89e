"""Layer 4: the surveys, each with its own file readers."""
