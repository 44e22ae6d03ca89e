def list_section_files(part):
    """Return the named inputs that the section of every part has."""
    return {
        "template": TEMPLATES / f"{part}.html.j2",
        "provenance_template": TEMPLATES / "provenance.html.j2",
        "texts": [SCORE_TEXT, TEMPLATES / f"{part}.yaml"],
        "metrics": RUN / part / "metrics.csv",
    }
