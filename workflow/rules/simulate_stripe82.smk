# The stand-in Stripe 82 files of a simulated run.


rule simulate_stripe82:
    """A stand-in for every Stripe 82 download, in the same format and under the same name."""
    output:
        SOURCES["quasars"].list_simulated_paths(),
    log:
        RUN / "logs/simulate_stripe82.log",
    benchmark:
        RUN / "benchmarks/simulate_stripe82.tsv"
    conda:
        CPU_ENV
    resources:
        mem_mb=scale_memory(1000),
        runtime=scale_runtime(10),
    params:
        **bind_step(
            "simulate_stripe82",
            keys=list(SAMPLE_FILES | {"later_quasars": DR14_QUASARS}),
            object_count=CONFIG.simulate.variables,
            seed=SEED,
        ),
    shell:
        STEP_SHELL
