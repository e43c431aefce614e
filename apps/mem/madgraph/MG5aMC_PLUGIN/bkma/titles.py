"""Names and describes MadGraph's processes."""

import re
from typing import Any

from .sources import Title


def _particle_names(definition: Any) -> tuple[list[str], list[str]]:
    model, legs = definition.get("model"), definition.get_legs_with_decays()
    names = [model.get_particle(leg.get("id")).get_name() for leg in legs]
    incoming = definition.get_ninitial()
    return names[:incoming], names[incoming:]


def _identifier(definition: Any) -> str:
    """`u u~ > t t~ w+` is uux_ttwp: in the final state, a pair needs no mark for its bar."""
    initial, final = _particle_names(definition)
    before = ["", *final]
    final = [before[k] if name == before[k] + "~" else name for k, name in enumerate(final)]
    return f"{''.join(initial)}_{''.join(final)}".translate(str.maketrans("~+-", "xpm"))


def _command(definition: Any) -> str:
    """Without the weighted order, which MadGraph adds by itself."""
    return " ".join(re.sub(r" WEIGHTED<?=\d+", "", definition.input_string()).split())


def title_of(element: Any, name: str | None) -> Title:
    first, *others = element.get("processes")
    initial, final = _particle_names(first)
    name = name or _identifier(first)
    description = [
        f"Process: {_command(first)}",
        f"Model: {first.get('model').get('name')}. Diagrams: {len(element.get('diagrams'))}.",
        f"Particles, in order: {' '.join(initial + final)}",
    ]
    aliases = sorted({_identifier(each) for each in others} - {name})
    return Title(name, aliases, description)
