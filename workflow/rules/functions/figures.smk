def mark_figures(path, category, subcategory):
    """Return a directory output whose PNG figures and CSV tables appear in `snakemake --report`."""
    return report(
        directory(path),
        patterns=["{name}.png", "{name}.csv"],
        category=category,
        subcategory=subcategory,
    )


def list_first_fold_models(network):
    """Return a light-curve network's model of the first fold, for each target that it runs."""
    directory_names = {"class": "weights", "redshift": "model"}  # a classifier is not calibrated
    return [
        RUN / "quasars" / target / "fold0" / network / directory_name
        for target, directory_name in directory_names.items()
        if network in QUASARS.list_required_networks(target)
    ]
