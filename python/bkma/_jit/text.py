"""An operator that the user has written in C++, as a step."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from .step import Operand, OwnStep, Written
from .storage import WorkingType

_INCLUDE = re.compile(r"^[ \t]*#[ \t]*include[ \t]*[<\"]?([^>\"\s]*).*", re.M)
# The cache could not tell if any other header had changed.
_ALLOWED = re.compile(r"[a-z_]+|bkma(/\w+)+\.hpp")
# The text has what an operator needs of these already, and NVRTC could not read them.
_PROVIDED = re.compile(r"bkma/bkma\.hpp|c(math|stddef|stdint)|limits|type_traits|utility")


class Text(NamedTuple):
    """The `Step.code` of such a step."""

    origin: str
    pattern: str
    source: str
    name: str
    # For each of `Step.arrays`, as in `Operand`.
    roles: tuple[str, ...]
    reverse: bool


def check_includes(source: str) -> None:
    for found in _INCLUDE.finditer(source):
        if not _ALLOWED.fullmatch(found[1]):
            raise ValueError(
                f"source includes {found[1]}, but may include only standard headers and bkma's; "
                "read that file, and put its text in the source"
            )


class TextStep(OwnStep):
    def __init__(self, text: Text, operands: Sequence[Operand], fields: Sequence[str]) -> None:
        self.pattern = text.pattern
        self.reverse = text.reverse
        self.operands = operands
        self.results = self.stored = [] if text.pattern == "reduce" else fields
        self._text = text

    def written(
        self,
        working: WorkingType,
        before: Sequence[str],
        after: Sequence[str],
        extras: Sequence[str],
    ) -> Written:
        # A file that was read as UTF-8 may start with a byte order mark.
        source = self._text.source.removeprefix("\ufeff")
        # The text goes in a namespace, where no header may be included.
        includes = [m[0] for m in _INCLUDE.finditer(source) if not _PROVIDED.fullmatch(m[1])]
        lines = [
            "namespace text {",
            f"using element = {working.cpp};",
            '#line 1 "operator"',
            _INCLUDE.sub("", source),
            # A backslash at the text's end would otherwise join the next line to it.
            "",
            "}",
            '#line 1 "bkma"',
            f"using op = text::{self._text.name};",
        ]
        headers = ("core/strip", "ops/affine")
        return Written(lines, preamble=[*(f"#include <bkma/{h}.hpp>" for h in headers), *includes])
