"""`output bkma DIR` for MadGraph5_aMC@NLO. See docs/matrix-elements.md."""

from .exporter import Exporter

new_output = {"bkma": Exporter}
new_cluster: dict[str, type] = {}
new_interface = None

minimal_mg5amcnlo_version = (3, 5, 0)
maximal_mg5amcnlo_version = (1000, 0, 0)
latest_validated_version = (3, 5, 7)
