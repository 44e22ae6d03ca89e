# The limit of the mock: posteriors from the simulator's own population.

from zcast.config.registry import IDEAL_MODELS


rule weigh_fluxes:
    """One shard's fluxes, weighted by each galaxy's true profile."""
    input:
        stamps=rules.observe_stamps.output,
        morphologies=MORPHOLOGIES,
    output:
        RUN / "galaxies/optimal_fluxes/{shard}.h5",
    log:
        RUN / "logs/weigh_fluxes/{shard}.log",
    benchmark:
        RUN / "benchmarks/weigh_fluxes/{shard}.tsv"
    conda:
        CPU_ENV
    resources:
        mem_mb=scale_memory(1000),
        runtime=scale_runtime(10, 2),
    params:
        **bind_step("weigh_fluxes"),
    shell:
        STEP_SHELL


rule find_ideal:
    """The test galaxies' best possible PDFs, from Kron or from optimal fluxes."""
    input:
        dataset=rules.build_dataset.output,
        seds=rules.fit_seds.output,
        library=rules.ingest_library.output,
        passbands=SURVEY_PASSBANDS,
        optimal_fluxes=branch(
            evaluate("{model} == 'ideal'"), [], expand(rules.weigh_fluxes.output, shard=SHARDS)
        ),
    output:
        directory(RUN / "galaxies/{model}/predictions"),
    log:
        RUN / "logs/find_ideal/{model}.log",
    benchmark:
        RUN / "benchmarks/find_ideal/{model}.tsv"
    wildcard_constraints:
        model="|".join(IDEAL_MODELS),
    conda:
        CPU_ENV
    resources:
        mem_mb=scale_memory(2000),
        runtime=scale_runtime(20),
    params:
        **bind_step("find_ideal", grid_step=CONFIG.prediction.grid_step),
    shell:
        STEP_SHELL
