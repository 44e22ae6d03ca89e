"""Layer 2: redshift distributions, gridded PDFs, calibration, and predictions with their files."""
