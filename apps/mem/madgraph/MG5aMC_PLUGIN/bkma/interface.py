"""The prompt of `mg5_aMC -m bkma`.

For a process with loops, MadGraph asks no plugin: it takes `bkma` for the name of a folder, and
starts to install its loop libraries. Only the prompt can refuse before that.
"""

from typing import Any

from madgraph import InvalidCmd
from madgraph.interface.master_interface import MasterCmd


class Interface(MasterCmd):  # type: ignore[misc]
    def do_output(self, line: str, *arguments: Any, **options: Any) -> Any:
        if line.split()[:1] == ["bkma"] and self.current_interface != "MadGraph":
            raise InvalidCmd("bkma: loops are not supported.")
        return super().do_output(line, *arguments, **options)
