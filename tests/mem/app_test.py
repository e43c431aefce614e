"""bkma-mem as its users run it."""

import gzip
import math
import os
import random
import signal
import subprocess
import time
from pathlib import Path
from xml.etree import ElementTree

import pytest
from app_support import DEMO, EVENT, LHE, QUICK, command, facts, refusal, rows, run, weigh

HYPOTHESES = ["tth", "ttz_tautau", "ttz_ll", "tt_fake"]


def without(text, *numbers):
    return "".join(row for row in text.splitlines(True) if int(row.split()[0]) not in numbers)


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="module")
def whole_run(tmp_path_factory):
    output = tmp_path_factory.mktemp("whole") / "w.csv"
    found = facts(LHE, "--smear", 1, "--output", output, *QUICK)
    assert 10 < found["events_weighted"] < found["events_read"] == len(rows(output))
    assert found["evaluations_per_s"] > 0
    return output.read_bytes()


def test_the_ratio_tells_signal_from_background():
    for name in ("tth", "tt_fake"):
        facts("generate", name, "--events", 25, "--output", f"{name}.lhco")
        facts(f"{name}.lhco", "--output", f"{name}.csv", "--set", "integration.points=256")
    signal, background = (
        [float(row["likelihood_ratio"]) for row in rows(f"{name}.csv")]
        for name in ("tth", "tt_fake")
    )
    area = sum((a > b) + (a == b) / 2 for a in signal for b in background) / 25**2
    assert area > 0.85
    Path("tt_fake.csv").rename("a<b&c.csv")
    found = facts("plot", "tth.csv", "a<b&c.csv", "--output", "roc.svg")
    assert found["backgrounds"][0]["roc_area"] == pytest.approx(area)
    assert f"against a<b&c: area {area:.3f}" in "".join(
        ElementTree.parse("roc.svg").getroot().itertext()
    )
    assert "--overwrite" in refusal("plot", "tth.csv", "tth.csv", "--output", "roc.svg")
    assert "likelihood_ratio" in refusal("plot", "tth.lhco", "tth.csv", "--output", "other.svg")


def test_plots_count_each_event_by_its_generator_weight():
    text = gzip.decompress(LHE.read_bytes()).replace(b"+5.9598300e-04 2.355", b"-2.5 2.355", 1)
    found = weigh(text, "--max-events", 2)
    assert [float(row["generator_weight"]) for row in found] == [-2.5, 5.95983e-4]
    for folder, table in (("s", "0.2,1\n0.6,4\n0.9,-1"), ("b", "0.1,3\n0.6,1")):
        Path(folder).mkdir()
        Path(folder, "w.csv").write_text("likelihood_ratio,generator_weight\n" + table)
    [found] = facts("plot", "s/w.csv", "b/w.csv", "--output", "roc.svg")["backgrounds"]
    assert found == {"background": "b/w.csv", "roc_area": pytest.approx(3 / 4 + (2 - 1) / 16)}


def test_a_radiated_jet_may_stand_beside_a_lost_one():
    radiated = EVENT.replace("5 4  0.4751 -3.0018  82.149", "5 4 -2.0000  0.5000 200.000")
    alone, beside = weigh(without(EVENT, 5) + radiated, "--set", "integration.points=1024")
    density = 0.6 * math.exp((25 - 200) / 40) / (40 * 200 * 2 * math.pi * 2.4)
    assert float(beside["weight_tth"]) > 0.7 * density * float(alone["weight_tth"]) > 0


def test_what_a_taus_hadrons_decay_to_is_part_of_the_tau():
    def lhe(*hadrons):
        particles = [(15, 2, 0, 30, 0), (13, 1, 0, 0, 40), (-11, 1, 0, -30, 20), (5, 1, 0, 0, 90)]
        particles += [(-5, 1, 0, -50, -60), (1, 1, 0, 40, -50), (16, 1, 1, 10, 0), *hadrons]
        table = [
            f"{code} {status} {mother} 0 0 0 {x} {y} 0 {math.hypot(x, y)} 0 0 0\n"
            for code, status, mother, x, y in particles
        ]
        return f"<event>\n{len(table)} 1 1 1 1 1\n{''.join(table)}</event>\n"

    header = gzip.decompress(LHE.read_bytes()).decode().partition("<event>")[0]
    pions = [(-211, 1, 1, 12, 0), (111, 2, 1, 18, 0), (22, 1, 9, 8, 0), (22, 1, 9, 10, 0)]
    events = lhe((-213, 1, 1, 30, 0)) + lhe(*pions) + lhe(pions[0])
    whole, decayed, soft = weigh(header + events + "</LesHouchesEvents>")
    assert float(decayed["weight_tt_fake"]) == pytest.approx(
        float(whole["weight_tt_fake"]), rel=0.2, abs=0
    )
    assert soft["skipped"] == "needs 1 hadronic tau and has 0"


def test_events_prefer_the_higgs_mass_that_made_them():
    facts("generate", "tth", "--events", 40, "--output", "sample")
    likelihoods = {}
    for mass in (95, 125, 165):
        settings = ["--set", f"masses.higgs={mass}", "--set", "integration.points=512"]
        settings += ["--set", "branching.z_to_leptons=0", "--set", "fake_leptons.rate=0"]
        norm = facts("generate", "tth", "--events", 300, "--output", f"{mass}.lhco", *settings)
        facts("sample", "--output", f"{mass}.csv", *settings)
        weights = [float(row["weight_tth"] or 0) + 1e-50 for row in rows(f"{mass}.csv")]
        likelihoods[mass] = sum(math.log(w / norm["selected_cross_section_pb"]) for w in weights)
    assert likelihoods[125] > max(likelihoods[95], likelihoods[165]) + 5


def test_weights_follow_the_symmetries_within_their_errors():
    def changed(change):
        table = [row.split() for row in EVENT.splitlines()]
        for row in table[1:]:
            row[2], row[3], row[6] = map(str, change(*map(float, (row[2], row[3], row[6]))))
        return "".join(" ".join(row) + "\n" for row in table[:1] + table[-2:0:-1] + table[-1:])

    turned = changed(lambda eta, phi, charge: (eta, phi + 1, charge))
    mirrored = changed(lambda eta, phi, charge: (-eta, -phi, charge))
    for lost in ((), (5,)):
        first, *others = weigh(without(EVENT + turned + mirrored, *lost))
        for name in HYPOTHESES:
            weight, error = (float(first[f"{part}_{name}"]) for part in ("weight", "error"))
            assert 0 < error < 0.2 * weight
            for other in others:
                gap = abs(float(other[f"weight_{name}"]) - weight)
                assert 0 < gap < 4 * math.hypot(error, float(other[f"error_{name}"]))


def test_a_device_agrees_with_the_cpu():
    arguments = [DEMO / "tth.lhco", "--max-events", 3, "--set", "integration.points=1500"]
    device = os.environ.get("BKMA_MEM_DEVICE", "auto")
    theirs = facts(*arguments, "--output", "device.csv", "--device", device)["device"]
    if facts(*arguments, "--output", "w.csv", "--device", "cpu")["device"] == theirs:
        pytest.skip("no GPU")
    for one, other in zip(rows(), rows("device.csv"), strict=True):
        for name in (f"weight_{each}" for each in HYPOTHESES):
            assert float(other[name]) == pytest.approx(float(one[name]), rel=1e-3, abs=0)


def test_an_event_with_the_wrong_objects_is_skipped_with_its_reason():
    cases = {
        "needs 2 leptons and has 1": without(EVENT, 2),
        "needs 1 hadronic tau and has 0": EVENT.replace("39.835", "19.9"),
        "needs 2 b jets and has 1": without(EVENT, 1),
        "needs a light jet and has 0": without(EVENT, 4, 5),
        "has no missing momentum": without(EVENT, 8),
        "both leptons have the charge of the tau": EVENT.replace("39.835 0  1", "39.835 0 -3"),
        "no hypothesis can give these momenta": EVENT.replace("96.433", "9000"),
        "": EVENT.replace("8 6", "8 4 1 1 30 0 0 0 0 0 0\n9 0 1 2 30 0 0 0 0 0 0\n10 6"),
    }
    found = weigh("".join(cases.values()), *QUICK)
    assert [row["skipped"] for row in found] == list(cases)
    assert all(bool(row["weight_tth"]) != bool(row["skipped"]) for row in found)
    assert "--smear" in weigh(LHE.read_bytes(), "--max-events", 1)[0]["skipped"]


def test_files_as_people_save_them(whole_run):
    clean = weigh(EVENT, *QUICK)
    assert clean[0]["number"] == "7"
    for text in (
        "\ufeff# a comment\r\n\r\n" + EVENT.replace("\n", "  \r\n\r\n"),
        EVENT.replace(" ", "\t").replace("55.525", "+5.5525D1").rstrip(),
        gzip.compress(EVENT.replace("\n", "\r").encode()),
    ):
        assert weigh(text, *QUICK) == clean
    weigh(gzip.decompress(LHE.read_bytes()).upper().replace(b"\n", b"\r\n"), "--smear", 1, *QUICK)
    assert Path("w.csv").read_bytes() == whole_run


@pytest.mark.parametrize(
    ("damaged", "words"),
    [
        (EVENT[:-10], "line 27: an object's row needs 11 columns"),
        (without(EVENT, 8), "line 26: the file is truncated"),
        (EVENT.replace("36.759", "nan"), "line 21: 'nan' is not a number"),
        (EVENT.replace("36.759", "-3"), "line 21: the pt is -3"),
        (without(EVENT, 0), "line 19: expected the row that opens"),
    ],
)
def test_a_damaged_file_keeps_the_rows_before_the_fault(damaged, words):
    Path("events").write_text(2 * EVENT + damaged)
    assert words in refusal("events", "--output", "w.csv", *QUICK)
    assert len(rows()) == 2
    Path("events").write_text(3 * EVENT)
    assert facts("events", "--output", "w.csv", *QUICK)["events_resumed"] == 2


def test_an_lhe_file_that_is_cut_anywhere_is_an_error(whole_run):
    packed = LHE.read_bytes()
    cuts = random.Random(1)
    for whole in [packed, gzip.decompress(packed)] * 3:
        Path("events").write_bytes(whole[: cuts.randrange(len(whole) // 20, len(whole) // 4)])
        assert ", line " in refusal(
            "events", "--smear", 1, "--output", "w.csv", "--overwrite", *QUICK
        )
        assert rows() and whole_run.startswith(Path("w.csv").read_bytes())


@pytest.mark.parametrize("ranks", [2, 3])
def test_any_number_of_ranks_gives_the_same_file(whole_run, ranks):
    found = facts(LHE, "--smear", 1, "--output", "w.csv", *QUICK, ranks=ranks)
    assert Path("w.csv").read_bytes() == whole_run
    assert found["ranks"] == ranks and sum(found["events_of_ranks"]) >= found["events_weighted"]
    assert "CPU" not in found["device"] or all(found["events_of_ranks"])
    assert refusal("absent", "--output", "w.csv", ranks=ranks).count("absent is not a file") == 1


def test_processes_that_mpi_does_not_join_are_an_error(monkeypatch):
    monkeypatch.setenv("SLURM_STEP_NUM_TASKS", "4")
    assert "each would do the whole job" in refusal(LHE, "--output", "w.csv")
    assert not Path("w.csv").exists()


def test_a_run_goes_on_from_wherever_it_stopped(whole_run):
    arguments = [LHE, "--smear", 1, "--output", "w.csv", *QUICK]
    assert facts(*arguments, "--max-events", 5)["events_read"] == len(rows()) == 5
    assert facts(*arguments, "--max-events", 2)["events_read"] == 2 and len(rows()) == 5
    for length in (20, len(whole_run) // 2, len(whole_run) - 1, len(whole_run)):
        Path("w.csv").write_bytes(whole_run[:length])
        assert facts(*arguments)["events_resumed"] == max(whole_run[:length].count(b"\n") - 1, 0)
        assert Path("w.csv").read_bytes() == whole_run


def test_a_killed_run_loses_and_repeats_nothing():
    arguments = [
        DEMO / "tth.lhco",
        "--device",
        "cpu:1",
        "--set",
        "integration.points=128",
        "--output",
    ]
    with subprocess.Popen(command([*arguments, "w.csv"]), stderr=subprocess.PIPE) as process:
        while not Path("w.csv").exists() or len(rows()) < 2:
            assert process.poll() is None
            time.sleep(0.002)
        process.send_signal(signal.SIGSTOP)
        second = run(*arguments, "w.csv")
        process.kill()
    assert "another run" in second.stderr
    found = facts(*arguments, "w.csv", ranks=2)
    assert 0 < found["events_resumed"] < found["events_read"]
    facts(*arguments, "whole.csv")
    assert Path("w.csv").read_bytes() == Path("whole.csv").read_bytes()


def test_other_work_is_not_replaced(whole_run):
    Path("events").write_text(EVENT)
    for earlier, arguments in (
        (whole_run, [LHE, "--smear", 2]),
        (whole_run, [LHE, "--smear", 1, "--set", "masses.top=172"]),
        (whole_run, ["events"]),
        (b"my notes", ["events"]),
    ):
        Path("w.csv").write_bytes(earlier)
        assert "--overwrite" in refusal(*arguments, "--output", "w.csv", *QUICK)
        assert Path("w.csv").read_bytes() == earlier


def test_an_option_before_a_subcommand_is_not_dropped():
    assert "--set" in refusal("--set", "masses.higgs=200", "generate", "tth", "--output", "events")
    assert not Path("events").exists()


def test_a_configuration_changes_only_what_it_names():
    Path("all.yaml").write_text(run("config").stdout)
    assert weigh(EVENT, "--config", "all.yaml", *QUICK) == (plain := weigh(EVENT, *QUICK))
    Path("one.yaml").write_bytes(
        b"Branching:\r\n\r\n  HIGGS_to_taus: 0.1254 # twice\r\nmasses:\r\n"
    )
    changed = weigh(EVENT, "--config", "one.yaml", *QUICK)[0]
    assert float(changed["weight_tth"]) / float(plain[0]["weight_tth"]) == pytest.approx(2, 1e-5)
    assert changed["weight_ttz_ll"] == plain[0]["weight_ttz_ll"]


@pytest.mark.parametrize(
    ("config", "words"),
    [
        ("masses:\n  higs: 120", "line 2: 'masses.higs' is not a key"),
        ("scale: 1,5", "line 1: scale is '1,5'"),
        ("scale: 100\nscale: 200", "line 2: scale is given twice"),
        ("scale: [1", "c.yaml, line"),
        ("masses: {top: 80}", "masses.top must be above"),
        ("masses: {z: 70}", "masses.z is '70'"),
        ("scale: 20000", "does not cover the scale"),
        ("collision_energy: 14000", "--set collision_energy=13000"),
        ("pdf: CT18LO", "lhapdf install"),
        ("pdf: c.yaml", "not an LHAPDF6 member"),
        ("#" * 70000, "64 KiB"),
    ],
    ids=lambda text: text[:20],
)
def test_bad_settings_are_refused_before_any_write(config, words):
    Path("c.yaml").write_text(config)
    assert words in refusal(LHE, "--output", "w.csv", "--config", "c.yaml")
    assert not Path("w.csv").exists()
