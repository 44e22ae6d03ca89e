"""Layer 0: errors, units, random streams, joins, atomic writes and progress reporting."""
