"""The flags, JSON keys and files of bkma-mem.

For each run below, NAME_half.csv is the release's table, cut off inside a row as a kill leaves it.
NAME_whole.csv is the table that the release then finished.
"""

import csv
import shutil
from pathlib import Path
from xml.etree import ElementTree

import pytest
from released_commands import (
    DEVICE,
    NUMBER,
    STORED,
    assert_has,
    assert_positive,
    facts,
    is_refused,
    run,
)

HYPOTHESES = ["tth", "ttz_tautau", "ttz_ll", "tt_fake"]
RUNS = {
    "default": "events.lhco",
    "configured": "events.lhco --config config.yaml --set masses.higgs=127",
    "smeared": "events.lhe.gz --smear 5 --set pdf=toy_pdf.dat --set integration.points=256",
}
QUICK = ["events.lhco", "--config", "config.yaml", "--set", "integration.points=64"]


@pytest.fixture(autouse=True)
def among_stored_files(tmp_path, monkeypatch):
    shutil.copytree(STORED / "mem", tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)


def weigh(*arguments):
    return facts("bkma-mem", *arguments, "--device", DEVICE)


def rows(path):
    with open(path, newline="") as file:
        return list(csv.DictReader(file))


def assert_same_events(found, released):
    assert len(found) == len(released)
    for new, old in zip(found, released, strict=True):
        for column in ("event", "number", "fingerprint"):
            assert new[column] == old[column]
        assert float(new["generator_weight"]) == float(old["generator_weight"])
        assert bool(new["skipped"]) == bool(old["skipped"])


def assert_same_weights(found, released):
    """Within their Monte Carlo errors, since a later release may draw other points."""
    for new, old in zip(found, released, strict=True):
        if old["skipped"]:
            continue
        total = sum(float(new[f"weight_{name}"]) for name in HYPOTHESES)
        ratio = float(new["weight_tth"]) / total
        assert float(new["likelihood_ratio"]) == pytest.approx(ratio, rel=1e-4)
        for name in HYPOTHESES:
            weight, error = f"weight_{name}", f"error_{name}"
            allowed = 6 * (float(new[error]) + float(old[error])) + 1e-3 * total
            assert abs(float(new[weight]) - float(old[weight])) <= allowed


@pytest.mark.parametrize("name", RUNS)
def test_a_half_written_table_goes_on(name):
    table, released = Path(f"{name}_half.csv"), rows(f"{name}_whole.csv")
    kept = table.read_text().rpartition("\n")[0]
    found = weigh(*RUNS[name].split(), "--output", table)
    assert table.read_text().startswith(kept + "\n")
    assert (found["events_resumed"], found["events_read"]) == (kept.count("\n"), len(released))
    assert found["events_weighted"] == sum(not row["skipped"] for row in released)
    assert_same_events(rows(table), released)
    # Smearing draws random numbers too, which the errors do not cover.
    if name != "smeared":
        assert_same_weights(rows(table), released)


@pytest.mark.parametrize("configuration", ["default.yaml", "printed.yaml"])
def test_settings_at_their_defaults_keep_the_fingerprints(configuration):
    Path("printed.yaml").write_text(run("bkma-mem", "config").stdout)
    before = Path("default_whole.csv").read_text()
    found = weigh("events.lhco", "--config", configuration, "--output", "default_whole.csv")
    assert found["events_resumed"] == before.count("\n") - 1
    assert Path("default_whole.csv").read_text() == before


def test_a_new_table_has_the_released_columns_and_fingerprints():
    weigh(*RUNS["configured"].split(), "--output", "new.csv", "--max-events", 2)
    assert_same_events(rows("new.csv"), rows("configured_whole.csv")[:2])
    assert_same_weights(rows("new.csv"), rows("configured_whole.csv")[:2])


def test_other_settings_replace_a_table_only_on_request():
    table = Path("configured_half.csv")
    before = table.read_text()
    assert is_refused("bkma-mem", *QUICK, "--output", table)
    assert table.read_text() == before
    found = weigh(*QUICK, "-o", table, "--overwrite", "--max-events", 2)
    assert [row["number"] for row in rows(table)] == ["11", "12"]
    counts = [found[f"events_{kind}"] for kind in ("read", "weighted", "skipped", "resumed")]
    assert counts == [2, 1, 1, 0]
    assert found["reasons_to_skip"] == {rows(table)[1]["skipped"]: 1}
    assert (found["ranks"], found["events_of_ranks"]) == (1, [1])
    assert_has(found, device=str)
    assert_positive(found, "seconds", "evaluations", "evaluations_per_s")
    assert found["evaluations"] == sum(each["evaluations"] for each in found["hypotheses"].values())
    for name in HYPOTHESES:
        assert_has(found["hypotheses"][name], evaluations=int, evaluations_per_s_per_rank=NUMBER)


@pytest.mark.parametrize("hypothesis", HYPOTHESES)
def test_generated_events_can_be_weighed(hypothesis):
    Path("made.lhco").write_text("an earlier sample")
    flags = ["--events", 3, "--seed", 4, "--output", "made.lhco", "--overwrite"]
    found = facts("bkma-mem", "generate", hypothesis, *QUICK[1:], *flags)
    assert found["events"] == 3
    assert 0 < found["selected_cross_section_pb"] < found["cross_section_pb"]
    assert weigh("made.lhco", *QUICK[1:], "--output", "made.csv")["events_read"] == 3


def test_stored_tables_are_plotted():
    tables = ["default_whole.csv", "configured_whole.csv", "smeared_whole.csv"]
    Path("roc.svg").write_text("an earlier plot")
    found = facts("bkma-mem", "plot", *tables, "--output", "roc.svg", "--overwrite")
    assert ElementTree.parse("roc.svg").getroot().tag.endswith("svg")
    assert "default_whole" in found["signal"]
    signal, *backgrounds = (
        [float(row["likelihood_ratio"]) for row in rows(table) if not row["skipped"]]
        for table in tables
    )
    for table, ratios, each in zip(tables[1:], backgrounds, found["backgrounds"], strict=True):
        assert Path(table).stem in each["background"]
        in_order = [one > other for one in signal for other in ratios]
        assert each["roc_area"] == pytest.approx(sum(in_order) / len(in_order))


def test_help_and_version():
    assert "--smear" in run("bkma-mem", "--help").stdout
    assert run("bkma-mem", "--version").stdout.startswith("bkma-mem ")
