# The input functions of candidates.smk.

from zcast.config.quasars import get_members


def list_classifier_outputs(wildcards):
    """Return the raw outputs, on the job's fold, of the classifiers that its model averages."""
    members = get_members(wildcards.model)
    return expand(CLASS_FOLD / "{model}/outputs.h5", fold=wildcards.fold, model=members)


def list_fold_predictions(wildcards):
    """Return the predictions of the job's model on each fold that it runs."""
    folds = range(QUASARS.get_fold_count(wildcards.model))
    return expand(FOLD / "{model}/predictions", fold=folds, **wildcards)
