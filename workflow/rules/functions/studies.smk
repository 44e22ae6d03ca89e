def get_variant(wildcards):
    """Return how the job's dataset differs from the run's own."""
    return VARIANTS[wildcards.study][wildcards.variant]


def list_study_files(wildcards):
    """Return each dataset of the job's study, and each network's residuals on it."""
    task_directories = [
        RUN / ("galaxies" if variant is None else f"studies/{wildcards.study}/{name}")
        for name, variant in VARIANTS[wildcards.study].items()
    ]
    models = STUDIES.get_study(wildcards.study).networks
    return {
        "datasets": [directory / "dataset.h5" for directory in task_directories],
        "residuals": [
            directory / model / "residuals.h5" for directory in task_directories for model in models
        ],
    }


def get_study_estimates(wildcards):
    """Return the point estimate of each network of the job's study."""
    models = STUDIES.get_study(wildcards.study).networks
    return {model: get_point_estimate(model) for model in models}
