"""Simulated raw files of COSMOS and Stripe 82, which the demo reads in place of downloads."""
