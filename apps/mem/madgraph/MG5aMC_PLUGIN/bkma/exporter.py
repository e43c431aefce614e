"""The hooks that MadGraph calls for `output bkma DIR [--name=NAME]`."""

import logging
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from madgraph import InvalidCmd
from madgraph.iolibs.export_v4 import VirtualExporter

from .folder import write_files
from .process import Refusal
from .reader import read_process
from .search import best_program
from .sources import sources
from .support import check_definition, check_settings
from .titles import title_of

logger = logging.getLogger("madgraph.bkma")


@contextmanager
def _refusals_as_errors() -> Iterator[None]:
    """MadGraph prints an InvalidCmd as it is, and takes anything else for a crash."""
    try:
        yield
    except Refusal as refusal:
        raise InvalidCmd(f"bkma: {refusal}.") from None


class Exporter(VirtualExporter):  # type: ignore[misc]
    # With `check`, MadGraph would delete the folder.
    check = False
    output = None
    grouped_mode = False

    def __init__(self, folder: str, options: dict[str, Any]) -> None:
        super().__init__(folder, options)
        self._folder = Path(folder)
        self._options = dict(options["output_options"])

    def pass_information_from_cmd(self, command: Any) -> None:
        with _refusals_as_errors():
            if unknown := sorted(self._options.keys() - {"name"}):
                raise Refusal(f"--{unknown[0]} is not an option. The only one is --name=NAME")
            name = self._options.get("name", "unnamed")
            if name is True or not re.fullmatch("[A-Za-z][A-Za-z0-9_]*", name):
                raise Refusal("--name takes a C++ identifier, as in --name=gg_tt")
            for definition in command._curr_proc_defs:
                check_definition(definition)
            check_settings(command._curr_model.get("name"), command.options)

    def generate_subprocess_directory(self, *_: Any) -> None:
        """Nothing is written until every process is known to work."""

    def finalize(self, matrix_elements: Any, *_: Any) -> None:
        with _refusals_as_errors():
            elements = matrix_elements.get_matrix_elements()
            name = self._options.get("name")
            if name and len(elements) > 1:
                raise Refusal(f"--name is for one matrix element, and there are {len(elements)}")
            titles = [title_of(element, name) for element in elements]
            names = [each for title in titles for each in (title.name, *title.aliases)]
            if repeated := [each for each in names if names.count(each) > 1]:
                raise Refusal(
                    f"two processes would be called {repeated[0]}. Output each with its own --name"
                )
            files: dict[str, str] = {}
            for element, title in zip(elements, titles, strict=True):
                process = read_process(element)
                files |= sources(title, process, best_program(process))
            write_files(self._folder, files)
        logger.info("Wrote %s in %s", ", ".join(files), self._folder)
