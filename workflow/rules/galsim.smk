# Morphologies from GalSim-format stamps: each galaxy's own, or borrowed.

GALSIM = GALAXIES.galsim
SHARDS = [str(shard) for shard in range(GALAXIES.shards)]

# STAMP_FILES are the rules' inputs. A step opens STAMP_CATALOGS, which name the files of images.
if GALSIM.archive:
    STAMP_FILES = RUN / "galaxies/galsim"
    STAMP_CATALOGS = [STAMP_FILES / name for name in GALSIM.catalogs]

    rule unpack_stamps:
        """The archive of GalSim-format stamps."""
        input:
            archive=GALAXY_SOURCES.resolve_path(GALSIM.archive),
        output:
            directory(STAMP_FILES),
        log:
            RUN / "logs/unpack_stamps.log",
        benchmark:
            RUN / "benchmarks/unpack_stamps.tsv"
        conda:
            CPU_ENV
        resources:
            mem_mb=scale_memory(500),
            runtime=scale_runtime(10, 5),
        params:
            **bind_step("unpack_stamps"),
        shell:
            STEP_SHELL

else:
    STAMP_CATALOGS = GALAXY_SOURCES.resolve_paths(GALSIM.catalogs)
    STAMP_FILES = GALAXY_SOURCES.resolve_paths(GALAXY_SOURCES.add_companions(GALSIM.catalogs))


if GALAXIES.morphology == "galsim":

    rule join_stamps:
        """One shard of galaxies with their own GalSim-format stamps."""
        input:
            STAMP_FILES,
            catalog=rules.ingest_catalog.output,
        output:
            MORPHOLOGIES,
        log:
            RUN / "logs/join_stamps/{shard}.log",
        benchmark:
            RUN / "benchmarks/join_stamps/{shard}.tsv"
        conda:
            CPU_ENV
        resources:
            mem_mb=scale_memory(1500, 100),
            runtime=scale_runtime(10, 5),
        params:
            **bind_step(
                "join_stamps",
                stamp_catalogs=STAMP_CATALOGS,
                shard_count=len(SHARDS),
                radius=GALAXIES.match_radius,
                stamps=GALAXIES.stamps,
                pixel_scale=SURVEY.pixel_scale,
                seed=SEED,
            ),
        shell:
            STEP_SHELL


if GALAXIES.morphology == "borrowed":

    rule collect_donors:
        """The stamps that galaxies borrow, cleaned and measured."""
        input:
            STAMP_FILES,
        output:
            RUN / "galaxies/donors.h5",
        log:
            RUN / "logs/collect_donors.log",
        benchmark:
            RUN / "benchmarks/collect_donors.tsv"
        conda:
            CPU_ENV
        resources:
            mem_mb=scale_memory(1000, 100),
            runtime=scale_runtime(10, 10),
        params:
            **bind_step(
                "collect_donors",
                stamp_catalogs=STAMP_CATALOGS,
                radius=GALAXIES.match_radius,
                psf_fwhm=GALAXIES.stamps.psf_fwhm,
            ),
        shell:
            STEP_SHELL

    rule borrow_stamps:
        """One shard of galaxies with borrowed, rotated and resized stamps."""
        input:
            seds=rules.fit_seds.output,
            splits=rules.split_objects.output,
            donors=rules.collect_donors.output,
            passbands=SURVEY_PASSBANDS,
        output:
            MORPHOLOGIES,
        log:
            RUN / "logs/borrow_stamps/{shard}.log",
        benchmark:
            RUN / "benchmarks/borrow_stamps/{shard}.tsv"
        conda:
            CPU_ENV
        resources:
            mem_mb=scale_memory(1000, 1500),
            runtime=scale_runtime(10, 100),
        params:
            **bind_step(
                "borrow_stamps",
                shard_count=len(SHARDS),
                survey=SURVEY,
                stamps=GALAXIES.stamps,
                borrowing=GALAXIES.borrowing,
                seed=SEED,
            ),
        shell:
            STEP_SHELL
