# Morphologies cut from the ACS mosaic, one shard per tile.

from zcast.surveys.csst.footprint import list_tiles

MOSAIC = GALAXIES.mosaic
SHARDS = list_tiles(MOSAIC.grid, GALAXIES.cuts.field)
TILE_FILES = {
    tile: {
        "science": GALAXY_SOURCES.resolve_path(MOSAIC.science.format(tile=tile)),
        "weight": GALAXY_SOURCES.resolve_path(MOSAIC.weight.format(tile=tile)),
    }
    for tile in SHARDS
}


rule match_sources:
    """Each galaxy's ACS source, and the one tile that it is cut from."""
    input:
        catalog=rules.ingest_catalog.output,
        sources=GALAXY_SOURCES.resolve_path(MOSAIC.sources),
    output:
        RUN / "galaxies/matches.h5",
    log:
        RUN / "logs/match_sources.log",
    benchmark:
        RUN / "benchmarks/match_sources.tsv"
    conda:
        CPU_ENV
    resources:
        mem_mb=scale_memory(1000, 2500),
        runtime=scale_runtime(10, 10),
    params:
        **bind_step(
            "match_sources",
            columns=MOSAIC.columns,
            grid=MOSAIC.grid,
            tiles=SHARDS,
            radius=GALAXIES.match_radius,
        ),
    shell:
        STEP_SHELL


rule cut_stamps:
    """One tile's galaxies, with their neighbours replaced by noise."""
    input:
        matches=rules.match_sources.output,
        science=lookup(dpath="{shard}/science", within=TILE_FILES),
        weight=lookup(dpath="{shard}/weight", within=TILE_FILES),
    output:
        MORPHOLOGIES,
    log:
        RUN / "logs/cut_stamps/{shard}.log",
    benchmark:
        RUN / "benchmarks/cut_stamps/{shard}.tsv"
    conda:
        CPU_ENV
    resources:
        mem_mb=scale_memory(3000),
        runtime=scale_runtime(10, 2),
    params:
        **bind_step(
            "cut_stamps",
            stamps=GALAXIES.stamps,
            pixel_scale=SURVEY.pixel_scale,
            seed=SEED,
        ),
    shell:
        STEP_SHELL
