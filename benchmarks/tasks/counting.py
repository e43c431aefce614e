"""Counts what a tool needs written for a task, beside the mathematics that all tools share."""

import ast
import importlib
import inspect
import textwrap


def lines_of_code(tool: str, task: str, on_gpu: bool) -> int:
    """Statements, so that formatting does not count. Neither does the code that picks sizes."""
    module = importlib.import_module(f".with_{tool}", __package__)
    functions = module.code_of(task, on_gpu) if tool == "numba" else module.code_of(task)
    trees = [ast.parse(textwrap.dedent(inspect.getsource(each))) for each in functions]
    return sum(isinstance(node, ast.stmt) for tree in trees for node in ast.walk(tree))
