"""Snakemake support. What builds the job graph imports nothing heavy."""
