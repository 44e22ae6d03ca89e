"""Layer 5: figures, the HTML report and the generated parts of the manual."""
