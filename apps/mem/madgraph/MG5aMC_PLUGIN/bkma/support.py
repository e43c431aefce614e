"""What the plugin refuses, before it does any work."""

from typing import Any

from .process import Refusal


def check_settings(model_name: str, settings: dict[str, Any]) -> None:
    if model_name.split("-")[0] != "sm":
        raise Refusal(f"the model {model_name} is not supported, only sm and its restrictions")
    if settings["gauge"] != "unitary":
        raise Refusal(f"the {settings['gauge']} gauge is not supported. Use `set gauge unitary`")
    if settings["complex_mass_scheme"]:
        raise Refusal("the complex mass scheme is not supported")


def check_definition(definition: Any) -> None:
    features = {
        "loops": definition.get("perturbation_couplings"),
        "polarised particles": any(leg.get("polarization") for leg in definition.get("legs")),
        "constraints on squared orders": definition.get("squared_orders"),
        "vetoes of on-shell s-channels ($)": definition.get("forbidden_onsh_s_channels"),
    }
    for feature, used in features.items():
        if used:
            raise Refusal(f"{feature} are not supported")
    for decay in definition.get("decay_chains"):
        check_definition(decay)
