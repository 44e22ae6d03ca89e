"""Conditions and arithmetic on a table's columns, as a column map writes them."""

import ast
from collections.abc import Iterable

import numpy as np
import pandas as pd

from zcast.core.errors import InputError
from zcast.core.types import Array, Columns


def find_column_names(expressions: Iterable[str]) -> set[str]:
    """Return the names of the columns that `expressions` use, without function names."""
    nodes: list[ast.AST] = []
    for expression in expressions:
        try:
            tree = ast.parse(expression, mode="eval")
        except SyntaxError as error:
            raise InputError(f"{expression!r} is not an expression such as 'a == 1'") from error
        nodes.extend(ast.walk(tree))
    functions = [node.func for node in nodes if isinstance(node, ast.Call)]
    return {node.id for node in nodes if isinstance(node, ast.Name) and node not in functions}


def evaluate_expression(expression: str, columns: Columns) -> Array:
    """Evaluate `expression` per row, in float64, with the syntax of `pandas.eval`."""
    names = find_column_names([expression])
    frame = pd.DataFrame({name: columns[name].astype(float) for name in names})
    try:
        values: Array = frame.eval(expression, engine="python").to_numpy()
    except (ValueError, TypeError, AttributeError, NotImplementedError) as error:
        raise InputError(f"{expression!r} cannot be evaluated on columns of numbers") from error
    return values


def evaluate_cut(cut: str, columns: Columns) -> Array:
    """Return the mask of rows that satisfy `cut`.

    NaN fails every cut on its column, even a cut with `!=` or `not`.
    """
    is_satisfied = evaluate_expression(cut, columns)
    if is_satisfied.dtype != bool:
        raise InputError(f"the cut {cut!r} is not a condition such as 'flag == 0'")
    has_nan = np.isnan([columns[name] for name in find_column_names([cut])]).any(axis=0)
    passes_cut: Array = is_satisfied & ~has_nan
    return passes_cut
