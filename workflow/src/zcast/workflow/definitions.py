"""A module's top-level definitions, reduced to the code that can change a result.

The reduction leaves out comments, docstrings, function annotations, logging, progress reporting,
the messages of exceptions and the descriptions of pydantic fields. Its text depends neither on
formatting nor on the version of Python.
"""

import ast
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

LOGGER_NAMES = frozenset({"logger", "logging"})
LOG_METHODS = frozenset({"debug", "info", "warning", "error", "exception", "critical", "log"})
FIELD_DOCUMENTATION = frozenset({"description", "title", "examples"})
# Any other decorator may register a definition, which is then used without its name.
PURE_DECORATORS = frozenset(
    {"cache", "contextmanager", "dataclass", "final", "lru_cache", "overload", "errstate"}
)
METHOD_DECORATORS = frozenset({"cached_property", "classmethod", "property", "staticmethod"})
PYDANTIC_BASES = (["BaseModel"], ["ConfigModel"])
ANY_ATTRIBUTE = "<computed>"
OMITTED_ATTRIBUTES = frozenset({"ctx", "kind", "returns", "type_comment", "type_params", "simple"})

type DottedName = tuple[str, ...]


@dataclass
class ParsedModule:
    """A module's statements, by the top-level name that they bind.

    Attributes
    ----------
    imports
        What each imported name stands for, such as ("numpy", "linalg"). Imports inside functions
        are included, so a name can have several meanings.
    methods
        The ordinary methods of each dataclass and pydantic model. Each is a definition of its own,
        named `<class>.<method>`. Other classes stay whole, since a library may call their methods.
    statements
        The top-level statements that may have other effects, such as calls and item assignments.
    """

    definitions: dict[str, list[ast.stmt]] = field(default_factory=lambda: defaultdict(list))
    imports: dict[str, set[DottedName]] = field(default_factory=lambda: defaultdict(set))
    methods: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    statements: list[ast.stmt] = field(default_factory=list)


def parse_module(source: bytes, name: str) -> ParsedModule:
    """Index the source of the module `name`."""
    tree = ast.parse(source, name)
    module = ParsedModule()
    for statement in _iter_statements(tree):
        if isinstance(statement, ast.Import):
            for alias in statement.names:
                parts = tuple(alias.name.split("."))
                module.imports[alias.asname or parts[0]].add(parts if alias.asname else parts[:1])
        elif isinstance(statement, ast.ImportFrom):
            parent = name.split(".")[: -statement.level] if statement.level else []
            parent += statement.module.split(".") if statement.module else []
            for alias in statement.names:
                module.imports[alias.asname or alias.name].add((*parent, alias.name))
    for statement in tree.body:
        bound_name = _get_bound_name(statement)
        if bound_name:
            module.definitions[bound_name].append(statement)
        may_be_registered = not list_decorators(statement) <= PURE_DECORATORS
        if may_be_registered or not (bound_name or _is_inert(statement)):
            module.statements.append(statement)
        elif isinstance(statement, ast.ClassDef) and _is_data_model(statement):
            _separate_methods(statement, module)
    return module


def _is_data_model(node: ast.ClassDef) -> bool:
    is_pydantic_model = [ast.unparse(base) for base in node.bases] in PYDANTIC_BASES
    return is_pydantic_model or "dataclass" in list_decorators(node)


def _separate_methods(class_node: ast.ClassDef, module: ParsedModule) -> None:
    for node in list(class_node.body):
        if not isinstance(node, ast.FunctionDef) or not list_decorators(node) <= METHOD_DECORATORS:
            continue
        is_hook = node.name.endswith("__") or node.name.startswith("model_")
        if node.name == "__repr__" or not is_hook:
            class_node.body.remove(node)
            module.methods[class_node.name].append(node.name)
            module.definitions[f"{class_node.name}.{node.name}"].append(node)


def _iter_statements(node: ast.AST) -> Iterator[ast.AST]:
    """Yield the statements at any depth, skipping expressions, which makes it quicker than walk."""
    for attribute in ("body", "orelse", "finalbody", "handlers", "cases"):
        for child in getattr(node, attribute, ()):
            yield child
            yield from _iter_statements(child)


def _get_bound_name(statement: ast.stmt) -> str | None:
    match statement:
        case ast.FunctionDef(name=name) | ast.ClassDef(name=name):
            return name
        case ast.TypeAlias(name=ast.Name(id=name)):
            return name
        case ast.AnnAssign(target=ast.Name(id=name)) | ast.AugAssign(target=ast.Name(id=name)):
            return name
        case ast.Assign(targets=[ast.Name(id=name)]):
            return name
    return None


def list_decorators(statement: ast.stmt) -> set[str]:
    """Return the names of a definition's decorators, without their modules and arguments."""
    if not isinstance(statement, ast.FunctionDef | ast.ClassDef):
        return set()
    functions = [d.func if isinstance(d, ast.Call) else d for d in statement.decorator_list]
    return {ast.unparse(function).rpartition(".")[2] for function in functions}


def _is_inert(statement: ast.stmt) -> bool:
    """Whether a top-level statement has no effect on a step, apart from the names it imports."""
    match statement:
        case ast.Import() | ast.ImportFrom() | ast.Expr(value=ast.Constant()):
            return True
        case ast.If(test=ast.Name(id="TYPE_CHECKING"), orelse=[]):
            return True
        case ast.If(test=ast.Compare(left=ast.Name(id="__name__"), ops=[ast.Eq()]), orelse=[]):
            return True
    return False


def get_dotted_name(node: ast.AST) -> DottedName | None:
    """Return ("a", "b") for the expression `a.b`, and None for any other kind of expression."""
    if isinstance(node, ast.Name):
        return (node.id,)
    if isinstance(node, ast.Attribute) and (parent := get_dotted_name(node.value)):
        return (*parent, node.attr)
    return None


class Reducer:
    """Turns syntax trees into canonical text, and collects the names that this text refers to.

    `references` holds the variables. `attributes` holds every word that may name a method, and
    `ANY_ATTRIBUTE` if such a name is computed.

    Parameters
    ----------
    reporter_names
        Functions that only report progress. Their arguments are left out, and so are calls of
        the callback that `with reporter(...) as callback` binds.
    entry_names
        Classes whose instances are registry entries, which are left out.
    """

    def __init__(self, reporter_names: set[str], entry_names: set[str]) -> None:
        self.references: set[DottedName] = set()
        self.attributes: set[str] = set()
        self._reporter_names = set(reporter_names)
        self._entry_names = entry_names

    def reduce_nodes(self, nodes: Sequence[object], *, is_class_body: bool = False) -> str:
        """Return the text of those of `nodes` that are not left out."""
        texts = (self._reduce_node(node, is_class_body) for node in nodes)
        return ",".join(text for text in texts if text)

    def _reduce_node(self, node: object, is_class_body: bool) -> str:
        if not isinstance(node, ast.AST):
            return f"<{node!r}>"
        if name := get_dotted_name(node):
            self.references.add(name)
            self.attributes.update(name if is_class_body else name[1:])
            return ".".join(name)
        match node:
            case ast.Attribute(attr=attribute):
                self.attributes.add(attribute)
            case ast.Call(func=ast.Name(id="getattr"), args=[_, ast.JoinedStr() | ast.BinOp(), *_]):
                self.attributes.add(ANY_ATTRIBUTE)
            case ast.Constant(value=value):
                self.attributes.add(str(value))
                return ascii(value)
            case ast.JoinedStr(values=values):  # Python 3.12.1 adds empty parts
                parts = [v for v in values if not isinstance(v, ast.Constant) or v.value]
                return f"JoinedStr({self.reduce_nodes(parts)})"
            case ast.Pass() | ast.Import() | ast.ImportFrom() | ast.Expr(value=ast.Constant()):
                return ""
            case ast.Expr(value=ast.Call() as call) if self._is_report(call):
                return ""
            case ast.arg(arg=argument):
                return argument
            case ast.AnnAssign(target=target, value=value) if not is_class_body:
                # In a class, an annotation declares a field of a dataclass or a pydantic model.
                return self.reduce_nodes([ast.Assign([target], value)]) if value else ""
            case ast.Raise(exc=ast.Call(func=exception_type)):
                return f"Raise({self.reduce_nodes([exception_type])})"
            case ast.Assert(test=test):
                return f"Assert({self.reduce_nodes([test])})"
            case ast.withitem(context_expr=ast.Call() as call, optional_vars=ast.Name(id=callback)):
                if self._is_report(call):
                    self._reporter_names.add(callback)
                    return f"Reporter({callback})"
            case ast.Call(func=ast.Name(id=function)) if function in self._entry_names:
                return ""
            case ast.Call(func=ast.Name(id=function)) if function in self._reporter_names:
                return "Reporter()"
            case ast.Call(func=ast.Name(id="Field") as function, args=arguments, keywords=keywords):
                kept = [keyword for keyword in keywords if keyword.arg not in FIELD_DOCUMENTATION]
                node = ast.Call(function, arguments, kept)
        return self._reduce_children(node, is_class_body)

    def _reduce_children(self, node: ast.AST, is_class_body: bool) -> str:
        """Empty attributes are left out, since newer versions of Python add some."""
        if isinstance(node, ast.ClassDef | ast.FunctionDef):
            is_class_body = isinstance(node, ast.ClassDef)
        parts = []
        for attribute, value in ast.iter_fields(node):
            if attribute in OMITTED_ATTRIBUTES or value is None:
                continue
            children = value if isinstance(value, list) else [value]
            if text := self.reduce_nodes(children, is_class_body=is_class_body):
                parts.append(f"{attribute}=[{text}]")
        return f"{type(node).__name__}({','.join(parts)})"

    def _is_report(self, call: ast.Call) -> bool:
        """Whether `call` only logs or reports progress, and assigns no name with `:=`."""
        match get_dotted_name(call.func):
            case (owner, method):
                is_report = owner in LOGGER_NAMES and method in LOG_METHODS
            case (function,):
                is_report = function in self._reporter_names
            case _:
                is_report = False
        return is_report and not any(isinstance(node, ast.NamedExpr) for node in ast.walk(call))
