"""Sphinx's settings. build.py gathers the pages, and fails on any warning."""

import importlib
import re
import sys
from pathlib import Path
from typing import Any
from unittest.mock import MagicMock

sys.path.insert(0, str(Path(__file__).parents[2] / "python"))

project = "bkma"
extensions = ["myst_parser", "sphinx.ext.autodoc"]

html_theme = "furo"
html_title = "bkma"
html_static_path = ["static"]
html_css_files = ["bkma.css"]
html_copy_source = html_show_copyright = html_show_sphinx = False
highlight_language = "text"
smartquotes = False
# Pygments does not know every construct of every source file. It then shows plain text.
suppress_warnings = ["misc.highlighting_failure"]

# A link is to a file or to a heading, whose anchor is the one that GitHub gives it.
myst_heading_anchors = 6
myst_ref_domains = ["std"]

add_function_parentheses = False
toc_object_entries_show_parents = "hide"

# The package is imported for its docstrings alone, so nothing needs compiling.
sys.modules["bkma._native"] = MagicMock(__file__="")
autodoc_mock_imports = ["bkma._transforms.in_torch", "torch"]
autodoc_typehints = "none"
autodoc_preserve_defaults = True
autodoc_inherit_docstrings = False
default_role = "py:obj"


def check_docstring(
    _app: Any, _kind: str, name: str, _what: Any, _options: Any, lines: Any
) -> None:
    if not "".join(lines).strip():
        logger = importlib.import_module("sphinx.util.logging").getLogger(__name__)
        logger.warning(f"{name} is public, but has no docstring")
    lines[:] = [re.sub(r"\b(docs/[\w-]+)\.md", r":doc:`/\1`", line) for line in lines]


def without_parameters(domain: Any) -> type:
    """The same language, whose functions' parameters are not results of a search."""

    def get_objects(self: Any) -> list[Any]:
        return [each for each in domain.get_objects(self) if not each[2].endswith("Param")]

    return type(domain.__name__, (domain,), {"get_objects": get_objects})


def parse_fortran(_environment: Any, signature: str, node: Any) -> str:
    """Shows `kind name(arguments)` as the other languages do, and returns the name."""
    nodes = importlib.import_module("sphinx.addnodes")
    kind, name, rest = re.split(r"(?<= )([\w%]+)(?=\(|$)", signature, maxsplit=1)
    node += [nodes.desc_annotation(text=kind), nodes.desc_name(text=name), nodes.nodes.Text(rest)]
    return name


def setup(app: Any) -> None:
    app.connect("autodoc-process-docstring", check_docstring)
    for language in ("c", "cpp"):
        app.add_domain(without_parameters(app.registry.domains[language]), override=True)
    app.add_object_type("fortran", "fortran", "%s (Fortran)", parse_fortran, objname="Fortran")
