"""Layer 3: SED templates, dust, the IGM, passbands and synthetic photometry."""
