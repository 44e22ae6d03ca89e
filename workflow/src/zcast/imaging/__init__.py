"""Layer 3: cut-outs, sky background, segmentation, resampling and apertures."""
