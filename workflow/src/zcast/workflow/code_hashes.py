"""Code hashes that cover what can change a step's result, and nothing else.

A hash follows references from the step's `main` to top-level functions, classes and constants,
without importing anything. A class counts with all its methods, except that a method of a dataclass
or pydantic model counts only if reached code uses an attribute of that name. Once a module is
reached, its other top-level statements count too. `zcast.workflow.definitions` says what is left
out of a definition.

The settings' classes are an exception if only the annotations of `main` lead to them. Their values
then reach the step already resolved, in its command, so their fields, defaults and validators are
left out, and only their other methods count.
"""

import ast
import hashlib
import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass
from functools import cache
from pathlib import Path

from zcast.config.registry import get_network_spec
from zcast.workflow.definitions import (
    ANY_ATTRIBUTE,
    DottedName,
    ParsedModule,
    Reducer,
    list_decorators,
    parse_module,
)

SOURCE_ROOT = Path(__file__).parents[2]
STEP_PACKAGE = "zcast.workflow.steps"
PROGRESS_MODULE = "zcast.core.progress"
SETTINGS_PACKAGE = "zcast.config"
REGISTRY_ENTRY_CLASS = "NetworkSpec"
# Rules resolve these fields of an entry to a resource and to a setting.
RESOLVED_ENTRY_FIELDS = ("minutes_per_gigabyte", "calibration")
VALIDATOR_DECORATORS = {"field_validator", "model_validator"}
MODULE_STATEMENTS = "<statements>"
HASH_LENGTH = 16


@dataclass(frozen=True, order=True)
class Symbol:
    """A top-level name. `is_setting` marks one that only an annotation of `main` leads to."""

    module: str
    name: str
    is_setting: bool = False


@dataclass(frozen=True)
class Reduction:
    """A symbol's canonical text, with the symbols and the attribute names that it uses."""

    text: str
    references: set[Symbol]
    attributes: set[str]


class CodeIndex:
    """The definitions of the modules below `root`, each parsed and reduced at most once."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self._modules: dict[str, ParsedModule | None] = {}
        self._reductions: dict[Symbol, Reduction] = {}

    def collect_code(
        self, step_module: str, other_roots: Iterable[Symbol] = ()
    ) -> dict[Symbol, str]:
        """Return the reduced text of all that `main` of `step_module`, or another root, reaches."""
        roots = {Symbol(step_module, "main"), *other_roots}
        for root in roots:
            module = self._get_module(root.module)
            if root.name not in module.definitions | module.imports:
                raise LookupError(f"{root.module} does not define {root.name}")
        pending = roots | self._list_parameter_types(step_module)
        code: dict[Symbol, str] = {}
        attributes: set[str] = set()
        while pending:
            symbol = pending.pop()
            if symbol not in self._reductions:
                self._reductions[symbol] = self._reduce_symbol(symbol)
            reduction = self._reductions[symbol]
            code[symbol] = reduction.text
            attributes |= reduction.attributes
            pending.update(other for other in reduction.references if other not in code)
            if not pending:
                pending = self._list_used_methods(code, attributes) - code.keys()
        return {symbol: text for symbol, text in code.items() if text}

    def compute_hash(
        self, step_module: str, other_roots: Iterable[Symbol] = (), data: object = None
    ) -> str:
        """Return a hash of `collect_code` and of the JSON value `data`."""
        code = self.collect_code(step_module, other_roots)
        entries = [(symbol.module, symbol.name, code[symbol]) for symbol in sorted(code)]
        return hashlib.sha256(json.dumps([entries, data]).encode()).hexdigest()[:HASH_LENGTH]

    def _find_module(self, name: str) -> ParsedModule | None:
        """Return a module below `root`, or None for another library's and for other names."""
        if name not in self._modules:
            stem = self.root.joinpath(*name.split("."))
            paths = [path for path in (stem / "__init__.py", Path(f"{stem}.py")) if path.is_file()]
            self._modules[name] = parse_module(paths[0].read_bytes(), name) if paths else None
        return self._modules[name]

    def _get_module(self, name: str) -> ParsedModule:
        if module := self._find_module(name):
            return module
        raise LookupError(f"there is no module {name} in {self.root}")

    def _list_used_methods(self, symbols: Iterable[Symbol], attributes: set[str]) -> set[Symbol]:
        """Return the methods, of the classes among `symbols`, that `attributes` may name."""
        return {
            Symbol(symbol.module, f"{symbol.name}.{method}")
            for symbol in symbols
            for method in self._get_module(symbol.module).methods.get(symbol.name, ())
            if method in attributes or ANY_ATTRIBUTE in attributes
        }

    def _list_parameter_types(self, step_module: str) -> set[Symbol]:
        """Return what the annotations of `main` name: the runner instantiates those classes."""
        module = self._get_module(step_module)
        reducer = Reducer(set(), set())
        for function in module.definitions.get("main", []):
            if isinstance(function, ast.FunctionDef):
                parameters = [*function.args.args, *function.args.kwonlyargs]
                reducer.reduce_nodes([parameter.annotation for parameter in parameters])
        return self._resolve_references(step_module, reducer.references, is_setting=True)[1]

    def _reduce_symbol(self, symbol: Symbol) -> Reduction:
        module = self._get_module(symbol.module)
        if symbol.is_setting:
            return self._reduce_setting(symbol, module)
        is_definition = symbol.name != MODULE_STATEMENTS
        nodes = module.definitions.get(symbol.name, []) if is_definition else module.statements
        reduction = self._reduce_code(symbol.module, module, nodes, symbol.name)
        reduction.references.add(Symbol(symbol.module, MODULE_STATEMENTS))
        return reduction

    def _reduce_setting(self, symbol: Symbol, module: ParsedModule) -> Reduction:
        """Return the text of a settings class's methods. Its other parts only lead to classes."""
        methods: list[ast.stmt] = []
        declarations: list[ast.AST] = [ast.Name(symbol.name)]
        for node in module.definitions.get(symbol.name, []):
            if isinstance(node, ast.ClassDef):
                methods += filter(_is_ordinary_method, node.body)
                declarations += node.bases
                declarations += [n.annotation for n in node.body if isinstance(n, ast.AnnAssign)]
            elif not isinstance(node, ast.FunctionDef):
                declarations.append(node)
        reducer = Reducer(set(), set())
        reducer.reduce_nodes(declarations)
        _, types = self._resolve_references(symbol.module, reducer.references, is_setting=True)
        reduction = self._reduce_code(symbol.module, module, methods)
        reduction.references.update(types)
        return reduction

    def _reduce_code(
        self, module_name: str, module: ParsedModule, nodes: Sequence[ast.stmt], *names: str
    ) -> Reduction:
        """Reduce `nodes`. The text ends with the imports that they and `names` rely on."""
        reporter_names = {
            name
            for name, targets in module.imports.items()
            if all(".".join(target[:-1]) == PROGRESS_MODULE for target in targets)
        }
        reducer = Reducer(reporter_names, {REGISTRY_ENTRY_CLASS})
        text = reducer.reduce_nodes(nodes)
        referenced_names = reducer.references | {(name,) for name in names}
        imports, references = self._resolve_references(module_name, referenced_names)
        text = ";".join(filter(None, [text, *sorted(imports)]))
        return Reduction(text, references, reducer.attributes)

    def _resolve_references(
        self, module_name: str, names: set[DottedName], *, is_setting: bool = False
    ) -> tuple[set[str], set[Symbol]]:
        """Return the imports that `names` rely on, as text, and the symbols that they stand for."""
        module = self._get_module(module_name)
        imports = set()
        targets = []
        for name, *attributes in names:
            if name in module.definitions:
                targets.append((module_name, name))
            for target in module.imports.get(name, ()):
                imports.add(f"{name}={'.'.join(target)}")
                targets += self._resolve_import((*target, *attributes))
        symbols = {
            Symbol(owner, name, is_setting and f"{owner}.".startswith(f"{SETTINGS_PACKAGE}."))
            for owner, name in targets
            if owner != PROGRESS_MODULE
        }
        return imports, symbols

    def _resolve_import(self, name: DottedName) -> Iterator[tuple[str, str]]:
        """Yield (module, name) for `package.module.name`; for a whole module, all its names."""
        for length in range(len(name), 0, -1):
            module_name = ".".join(name[:length])
            if module := self._find_module(module_name):
                members = name[length : length + 1] or (*module.definitions, MODULE_STATEMENTS)
                yield from ((module_name, member) for member in members)
                return


def _is_ordinary_method(node: ast.stmt) -> bool:
    return isinstance(node, ast.FunctionDef) and not list_decorators(node) & VALIDATOR_DECORATORS


_PACKAGE_INDEX = CodeIndex(SOURCE_ROOT)


@cache
def compute_step_hash(step: str, networks: tuple[str, ...] = ()) -> str:
    """Return the code hash of a step that also runs these networks, which it looks up by name."""
    specs = [get_network_spec(name) for name in networks]
    architectures = [Symbol(spec.module, spec.class_name) for spec in specs]
    entries = [asdict(spec) | dict.fromkeys(RESOLVED_ENTRY_FIELDS) for spec in specs]
    return _PACKAGE_INDEX.compute_hash(f"{STEP_PACKAGE}.{step}", architectures, entries)
