"""`output bkma DIR` for MadGraph5_aMC@NLO. See docs/matrix-elements.md."""

import sys

from .exporter import Exporter
from .interface import Interface

new_output = {"bkma": Exporter}
new_cluster: dict[str, type] = {}
new_interface = Interface

minimal_mg5amcnlo_version = (3, 5, 0)
maximal_mg5amcnlo_version = (1000, 0, 0)
latest_validated_version = (3, 5, 7)

# `mg5_aMC -m bkma` finds a plugin on PYTHONPATH, but then looks it up in its own PLUGIN folder.
sys.modules.setdefault("PLUGIN.bkma", sys.modules[__name__])
