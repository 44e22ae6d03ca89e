# A named target for each stage: `snakemake stamps` stops there.


rule seds:
    """The galaxies' fitted SEDs."""
    input:
        rules.fit_seds.output,


rule morphologies:
    """Their cleaned ACS stamps."""
    input:
        expand(MORPHOLOGIES, shard=SHARDS),


rule stamps:
    """Their CSST stamps."""
    input:
        expand(rules.observe_stamps.output, shard=SHARDS),


rule fluxes:
    """Their aperture fluxes."""
    input:
        expand(rules.measure_fluxes.output, shard=SHARDS),


rule galaxy_dataset:
    """What the galaxy networks train on."""
    input:
        rules.build_dataset.output,


rule galaxy_weights:
    """The trained galaxy networks."""
    input:
        [model / "weights" for model in GALAXY_MODELS],


rule galaxy_models:
    """The same, calibrated."""
    input:
        [model / "model" for model in GALAXY_MODELS],


rule galaxy_pdfs:
    """The test galaxies' catalogues and PDFs."""
    input:
        [model / "predictions" for model in GALAXY_MODELS],


rule galaxy_scores:
    """The galaxy networks' metrics."""
    input:
        RUN / "galaxies/metrics.csv",


rule light_curves:
    """The cleaned and labelled Stripe 82 sample."""
    input:
        rules.ingest_stripe82.output,


rule features:
    """Its colours and variability features."""
    input:
        rules.extract_features.output,


rule quasar_weights:
    """The trained light-curve networks."""
    input:
        [
            RUN / f"quasars/{target}/fold{fold}/{network}/weights"
            for target in ("class", "redshift")
            for network in QUASARS.list_required_networks(target)
            for fold in range(QUASARS.get_fold_count(network))
        ],


rule candidates:
    """The quasar candidates."""
    input:
        rules.list_candidates.output,


rule quasar_scores:
    """The quasar models' metrics."""
    input:
        RUN / "quasars/metrics.csv",
