"""The code hash, on a synthetic package and on the real steps."""

import pkgutil

import pytest

from zcast.config.registry import get_network_spec
from zcast.workflow import steps
from zcast.workflow.code_hashes import SOURCE_ROOT, STEP_PACKAGE, CodeIndex, Symbol

MODULES = {
    "__init__": "",
    "core/__init__": "",
    "config/__init__": "",
    "step": '''
"""Step docstring."""
import logging
from zcast import tools
from zcast.config.options import Options, StoredOptions
from zcast.config.registry import get_spec
from zcast.core.progress import track_progress
from zcast.science import Model, compute_total as total
logger = logging.getLogger(__name__)

def main(options: Options, count: int):
    """Main docstring."""
    from zcast.lazy import load_lazily
    logger.info("starting %d", count)
    with track_progress("epoch", count) as update_progress:
        update_progress(1, f"loss {count}")
    Model().predict(), options.section.get_area()
    return total(1), tools.used_tool(), load_lazily(), StoredOptions(), get_spec("a")

def unused_in_step():
    return 10
''',
    "science": """
from dataclasses import dataclass
from numpy import mean as average
from zcast.base import Base, Row, Unreached
SCALE: float = 11
UNUSED_CONSTANT = 12
TABLE = {}
TABLE["key"] = 13

def compute_total(value: Unreached, offset=14) -> float:
    # A comment.
    if value < 0:
        raise ValueError(f"negative value {value}")
    assert value, "zero value"
    label: str = "kept text"
    return average(_scale(value)) + offset

def _scale(value):
    return value * SCALE

@TABLE.setdefault
def registered():
    return 15

@dataclass
class Model(Base):
    row: Row = None

    def __len__(self):
        return 31

    def predict(self):
        return 16, self._infer, getattr(self, "fetch")

    @property
    def _infer(self):
        return 32

    def fetch(self):
        return 33

    def plot(self):
        return 34

    def __repr__(self):
        return 35

def unused_function():
    return 17
""",
    "base": """
class Base:
    size = 18
    def called_by_library(self):
        return 36
class Row:
    size = 19
class Unreached:
    size = 20
""",
    "tools": "def used_tool():\n    return 21\ndef unused_tool():\n    return 22\n",
    "lazy": "from zcast.tools import used_tool\nfrom .inner import load_lazily\n",
    "inner": "def load_lazily():\n    return 23\n",
    "network": "class Network:\n    size = 24\n",
    "core/progress": "def track_progress(unit, total):\n    return 25\n",
    "config/options": """
from pydantic import BaseModel, Field, field_validator
class Section(BaseModel):
    def get_area(self):
        return 26
class Options(BaseModel):
    width: int = Field(27, description="Resolved.")
    section: Section

    @field_validator("width")
    def check_width(cls, width):
        return 28
class StoredOptions(BaseModel):
    height: int = Field(29, description="Built by the step.")

    def model_post_init(self, context):
        return 37

    def describe(self):
        return 38
""",
    "config/registry": """
class NetworkSpec:
    size = 30
SPECS = (NetworkSpec(name="a"),)
def get_spec(name):
    return NetworkSpec, SPECS
""",
}


def compute_hash(root, old="", new="", other_roots=()):
    assert not old or sum(text.count(old) for text in MODULES.values()) == 1
    for name, text in MODULES.items():
        path = root / f"zcast/{name}.py"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text.replace(old, new) if old else text)
    return CodeIndex(root).compute_hash("zcast.step", other_roots)


RELEVANT_EDITS = {
    "main": ("total(1)", "total(2)"),
    "indirect_function": ("value * SCALE", "value / SCALE"),
    "constant": ("= 11", "= 0"),
    "module_statement": ("= 13", "= 0"),
    "argument_default": ("=14", "=0"),
    "decorated_function": ("return 15", "return 0"),
    "method": ("return 16", "return 0"),
    "special_method": ("return 31", "return 0"),
    "property": ("return 32", "return 0"),
    "method_by_string": ("return 33", "return 0"),
    "method_of_plain_class": ("return 36", "return 0"),
    "pydantic_hook": ("return 37", "return 0"),
    "base_class": ("= 18", "= 0"),
    "field_type": ("= 19", "= 0"),
    "module_attribute": ("return 21", "return 0"),
    "local_relative_reexport": ("return 23", "return 0"),
    "settings_method": ("return 26", "return 0"),
    "default_used_by_step": ("Field(29", "Field(0"),
    "registry_class": ("= 30", "= 0"),
    "external_import": ("import mean", "import median"),
    "raise_condition": ("value < 0", "value < 1"),
    "exception_type": ("ValueError", "KeyError"),
    "string": ("kept text", "other text"),
    "assignment_in_log_call": ('%d", count', '%d", count := 2'),
}
IRRELEVANT_EDITS = {
    "module_docstring": ("Step docstring.", "Other."),
    "function_docstring": ('    """Main docstring."""\n', ""),
    "comment": ("A comment.", "Other."),
    "formatting": ("value * SCALE", "(value*SCALE)"),
    "function_annotation": ("-> float", "-> int"),
    "variable_annotation": ("label: str =", "label ="),
    "class_in_annotation": ("= 20", "= 0"),
    "log_message": ("starting", "beginning"),
    "new_log_call": ("    # A comment.", "    logging.warning('%d', UNUSED_CONSTANT)"),
    "exception_message": ("negative value {value}", "other"),
    "assertion_message": ("zero value", "other"),
    "progress_module": ("return 25", "return 0"),
    "progress_unit": ('"epoch"', '"step"'),
    "progress_message": ("loss {count}", "other"),
    "unused_function": ("return 17", "return 0"),
    "unused_function_in_step": ("return 10", "return 0"),
    "unused_dataclass_method": ("return 34", "return 0"),
    "unused_pydantic_method": ("return 38", "return 0"),
    "dataclass_repr": ("return 35", "return 0"),
    "unused_constant": ("= 12", "= 0"),
    "unused_module_attribute": ("return 22", "return 0"),
    "unused_import": ("import logging\n", "import logging, json\n"),
    "unnamed_network": ("= 24", "= 0"),
    "field_description": ("Built by the step.", "Other."),
    "resolved_default": ("Field(27", "Field(0"),
    "resolved_validator": ("return 28", "return 0"),
    "new_config_key": ("    section: Section\n", "    section: Section\n    depth: int = 1\n"),
    "new_registry_entry": ('(name="a"),', '(name="a"), NetworkSpec(name="b")'),
}


@pytest.mark.parametrize("edit", RELEVANT_EDITS)
def test_relevant_edit_changes_hash(tmp_path, edit):
    assert compute_hash(tmp_path, *RELEVANT_EDITS[edit]) != compute_hash(tmp_path)


@pytest.mark.parametrize("edit", IRRELEVANT_EDITS)
def test_irrelevant_edit_keeps_hash(tmp_path, edit):
    assert compute_hash(tmp_path, *IRRELEVANT_EDITS[edit]) == compute_hash(tmp_path)


def test_computed_attribute_includes_every_method(tmp_path):
    compute_hash(tmp_path, '"fetch"', 'f"fe{self}"')
    assert Symbol("zcast.science", "Model.plot") in CodeIndex(tmp_path).collect_code("zcast.step")


def test_named_network_joins_hash(tmp_path):
    roots = [Symbol("zcast.network", "Network")]
    assert compute_hash(tmp_path, "= 24", "= 0", roots) != compute_hash(tmp_path, other_roots=roots)


def test_missing_root_is_refused(tmp_path):
    with pytest.raises(LookupError, match=r"zcast\.network does not define Other"):
        compute_hash(tmp_path, other_roots=[Symbol("zcast.network", "Other")])


def test_hash_is_independent_of_directory_and_python_version(tmp_path):
    assert compute_hash(tmp_path) == "da6d1a586a93a906"


@pytest.fixture(scope="module")
def index():
    return CodeIndex(SOURCE_ROOT)


def list_hashed_modules(index, step, network=None):
    specs = [get_network_spec(network)] if network else []
    roots = [Symbol(spec.module, spec.class_name) for spec in specs]
    return {symbol.module for symbol in index.collect_code(f"{STEP_PACKAGE}.{step}", roots)}


def test_train_hash_has_one_architecture_and_no_figures(index):
    modules = list_hashed_modules(index, "train", "mlp")
    assert {"zcast.models.keras.mlp", "zcast.models.keras.flipout", "zcast.data.store"} <= modules
    for network in ("cnn", "lci_cnn", "flux_net"):
        assert get_network_spec(network).module not in modules
    assert not [name for name in modules if name.startswith("zcast.report")]


@pytest.mark.slow
def test_no_step_hash_has_the_run_config_or_progress(index):
    for step in pkgutil.iter_modules(steps.__path__):
        modules = list_hashed_modules(index, step.name)
        assert not {"zcast.config.run", "zcast.core.progress"} & modules, step.name
