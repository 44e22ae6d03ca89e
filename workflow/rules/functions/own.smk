from functools import cache

from zcast.config.base import find_resource
from zcast.config.column_map import load_column_map
from zcast.config.survey_layouts import SURVEY_DIRECTORY
from zcast.core.errors import InputError
from zcast.core.partitions import find_partitions


@cache
def list_partitions(table):
    """Return the `PartitionedTable` of a section's `table`, or None for a single file."""
    try:
        return find_partitions(table)
    except InputError as error:
        raise WorkflowError(str(error)) from error


def get_partitioned_table(section):
    """Return the section's `table` if it has partitions. The job then lists them itself."""
    return section.table if list_partitions(section.table) else None


def list_partition_files(section, shard=0, shard_count=1):
    """Return a job's partitions. They are unnamed inputs, since a command's length is limited."""
    table = list_partitions(section.table)
    if table and section is CONFIG.predict and section.format != "parquet":
        raise WorkflowError(f"config: predict.format must be parquet for {table.origin}")
    return [part.path for part in table.select_shard(int(shard), shard_count)] if table else []


def list_user_files(section):
    """Return the files that the config's `own` or `predict` section names, and its map's survey."""
    files = select_settings(section, "table", "stamps", "light_curves", "columns")
    files = {name: path for name, path in files.items() if path}
    if not files:
        raise WorkflowError("config: name your objects under 'own' or 'predict' (docs/own-data.md)")
    if list_partitions(section.table):
        del files["table"]
    columns = files.get("columns")
    if columns and Path(columns).is_file() and (survey := load_column_map(columns).survey):
        files["survey"] = find_resource(survey, SURVEY_DIRECTORY)
    return files


def estimate_shard_memory(wildcards, input, attempt):
    """Tables and stamps are streamed, but an archive of light curves is held in memory."""
    light_curves = [path for path in [input.get("light_curves")] if path]
    return scale_memory(3000, 12000)(wildcards, light_curves, attempt)


def estimate_shard_runtime(wildcards, input, attempt):
    """A job's input is the whole of a single file, but only its own partitions."""
    divisor = 1 if list_partitions(CONFIG.predict.table) else CONFIG.predict.shards
    return scale_runtime(20, 60 / divisor)(wildcards, input, attempt)
