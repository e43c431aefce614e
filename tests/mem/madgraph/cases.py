"""The processes that are compared with MadGraph, with references/varied_card.dat."""

from dataclasses import dataclass

from phase_space import Body


@dataclass(frozen=True)
class Case:
    process: str
    model: str = "sm"
    resonances: tuple[Body, ...] = ()
    """The final state of a decay chain, near its peaks."""


MASSLESS = Body(0)
TOP_DECAY = Body(171.9, (Body(4.18), Body(78.1, (MASSLESS, MASSLESS))))
Z_DECAY = Body(91, (MASSLESS, MASSLESS))

SHIPPED = {
    "gg_tt": Case("g g > t t~"),
    "uux_tt": Case("u u~ > t t~"),
    "gg_tth": Case("g g > t t~ h"),
    "uux_tth": Case("u u~ > t t~ h"),
    "gg_ttz": Case("g g > t t~ z"),
    "uux_ttz": Case("u u~ > t t~ z"),
    "ddx_ttz": Case("d d~ > t t~ z"),
    "gg_ttg": Case("g g > t t~ g"),
    "gg_ttgg": Case("g g > t t~ g g"),
    "gg_tt_dilepton": Case(
        "g g > t t~, (t > b w+, w+ > e+ ve), (t~ > b~ w-, w- > mu- vm~)",
        resonances=(TOP_DECAY, TOP_DECAY),
    ),
}

# Between them, every kind of vertex and of external state, identical fermions, and a CKM phase.
VARIETY = {
    "ww_ww": Case("w+ w- > w+ w-"),
    "ww_za": Case("w+ w- > z a"),
    "zz_hh": Case("z z > h h"),
    "hh_hh": Case("h h > h h"),
    "ee_eez": Case("e+ e- > z e+ e-"),
    "uu_zuu": Case("u u > z u u QED=3"),
    "gg_gg": Case("g g > g g"),
    "bb_h": Case("b b~ > h"),
    "top_decay": Case("t > e+ ve b g"),
    "zz_four_electrons": Case("u u~ > z z, z > e+ e-", resonances=(Z_DECAY, Z_DECAY)),
    "ckm": Case("u b~ > w+ h", "sm-full"),
    "ckm_neutral": Case("d b~ > w+ w-", "sm-full"),
}

LARGE = {
    "gg_ttggg": Case("g g > t t~ g g g"),
    "gg_ggg": Case("g g > g g g"),
    "uu_ttuu": Case("u u~ > t t~ u u~"),
    "gg_tttt": Case("g g > t t~ t t~"),
    "ug_wdg": Case("u g > w+ d g QED=3"),
    "ee_wwzh": Case("e+ e- > w+ w- z h"),
    "aa_tautau_a": Case("a a > ta+ ta- a"),
    "ud_six_fermions": Case("u d~ > ta+ vt b b~ QED=4 / h"),
}
