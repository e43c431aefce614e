"""The flags, JSON keys and files of bkma-vlasov.

Each folder of stored/vlasov is a run that ended at step 6, without its snapshots and plots. Its
expected.json has what the release gave when it went on to step 12.
"""

import json
import shutil
from pathlib import Path
from xml.etree import ElementTree

import h5py
import numpy as np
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

CASES = STORED / "vlasov"
RUNS = ["spline_1d", "lagrange_2d"]
EVERY_FLAG = """
    two-stream --dims 2 --k 0.3 --v0 1.5 --mode 1 --amplitude 0.02 --grid 6,4,12,8 --v-max 7,5
    --dt 0.2 --steps 6 --interpolation lagrange --degree 3 --fit-window 0,2 --snapshot-every 6
    --checkpoint-every 2
"""


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def simulate(*arguments):
    return facts("bkma-vlasov", *arguments, "--device", DEVICE)


def assert_close(found, expected):
    assert np.shape(found) == np.shape(expected)
    np.testing.assert_allclose(found, expected, rtol=1e-7, atol=1e-10, equal_nan=False)


def assert_as_released(name, folder):
    expected = json.loads((CASES / name / "expected.json").read_text())
    with h5py.File(f"{folder}/series.h5") as file:
        for key, values in expected["series"].items():
            assert_close(file[key][:], values)
    with h5py.File(f"{folder}/{expected['snapshot']}") as file:
        assert file.attrs["step"] == 12 and file.attrs["format_version"] >= 1
        assert {"format", "config"} <= set(file.attrs)
        for key, stored in expected["variables"].items():
            assert list(file[key].shape) == stored["shape"]
            assert_close(file[key][:].ravel()[:: stored["every"]], stored["values"])


@pytest.mark.parametrize("name", RUNS)
def test_a_stored_run_goes_on(name):
    shutil.copytree(CASES / name, "out")
    assert simulate("--restart", "out", "--steps", 12)["steps"] == 12
    assert_as_released(name, "out")


def test_a_stored_run_goes_on_beside_its_case():
    shutil.copytree(CASES / "spline_1d", "out")
    simulate(CASES / "case.yaml", "--restart", "--output", "out", "--steps", 12)
    assert_as_released("spline_1d", "out")


def test_a_stored_checkpoint_starts_a_branch():
    shutil.copy(CASES / "lagrange_2d/checkpoint.h5", ".")
    simulate("--restart", "checkpoint.h5", "--output", "branch", "--steps", 12)
    assert_as_released("lagrange_2d", "branch")


@pytest.mark.parametrize("name", RUNS)
def test_a_stored_resolved_case_gives_the_same_run(name):
    simulate(CASES / name / "resolved.yaml", "--steps", 12, "--output", "out")
    assert_as_released(name, "out")


def test_every_flag_of_a_case_is_a_key_of_its_file():
    Path("dumped.yaml").write_text(run("bkma-vlasov", *EVERY_FLAG.split(), "--dump-config").stdout)
    Path("preset.yaml").write_text("preset: two-stream\nv0: 1.5\n")
    for case in (EVERY_FLAG.split(), ["dumped.yaml"]):
        found = facts("bkma-vlasov", *case, "--dump-config")
        beams = [{"density": 0.5, "speed": speed, "temperature": 1} for speed in (-1.5, 1.5)]
        assert sorted(found["populations"], key=lambda each: each["speed"]) == beams
        assert (found["dims"], found["k"], found["mode"], found["amplitude"]) == (2, 0.3, 1, 0.02)
        assert (found["grid"], found["v_max"]) == ([6, 4, 12, 8], [7, 5])
        assert (found["interpolation"], found["degree"]) == ("lagrange", 3)
        assert (found["dt"], found["steps"], found["fit_window"]) == (0.2, 6, [0, 2])
        assert (found["snapshot_every"], found["checkpoint_every"]) == (6, 2)
    preset = facts("bkma-vlasov", "preset.yaml", "--dump-config")
    assert preset["populations"] == found["populations"]


@pytest.mark.parametrize(
    ("preset", "k", "rate", "frequency"),
    [
        ("landau", 0.5, -0.153359, 1.415662),
        ("two-stream", 0.2, 0.225844, 0),
        ("bump-on-tail", 6 * np.pi / 50, 0.163652, 1.068949),
    ],
)
def test_presets(preset, k, rate, frequency):
    found = simulate(preset, "--grid", 16, "--steps", 1)
    expected = pytest.approx([k, rate, frequency], abs=1e-6)
    assert [found["k"], found["theory_rate"], found["theory_frequency"]] == expected
    assert found["rate"] is found["frequency"] is found["fit_window"] is found["output"] is None


def test_results_and_files():
    case = ["landau", "--grid", "32,128", "--dt", 0.05, "--steps", 500, "--fit-window", "8,24"]
    found = simulate(*case, "--output", "out")
    assert [found["rate"], found["frequency"]] == pytest.approx([-0.153359, 1.415662], rel=0.01)
    assert found["fit_window"] == pytest.approx([8, 24], abs=0.1)
    assert (found["dims"], found["grid"], found["steps"], found["dt"]) == (1, [32, 128], 500, 0.05)
    assert (found["ranks"], found["through_host"], found["output"]) == (1, False, "out")
    assert (found["device"], found["distribution_bytes"]) == (DEVICE.split(":")[0], 8 * 32 * 128)
    assert_has(found, device_name=str, seconds_per_step=NUMBER)
    assert_positive(found, "device_bytes", "field_energy")
    assert all(0 <= found[key] < 1e-4 for key in ("mass_drift", "energy_drift", "l2_drift"))
    with h5py.File("out/series.h5") as file:
        assert file["field_energy"][-1] == pytest.approx(found["field_energy"], rel=1e-9, abs=0)
    with h5py.File("out/checkpoint.h5") as file:
        assert (file["f"].shape, file["mass"].shape, file.attrs["step"]) == ((32, 128), (501,), 500)
    for plot in ("field.svg", "phase_space.svg"):
        assert ElementTree.parse(f"out/{plot}").getroot().tag.endswith("svg")
    assert facts("bkma-vlasov", "out/resolved.yaml", "--dump-config")["steps"] == 500


def test_an_earlier_run_is_replaced_only_on_request():
    shutil.copytree(CASES / "lagrange_2d", "out")
    again = [CASES / "case.yaml", "--steps", 12, "--output", "out"]
    assert is_refused("bkma-vlasov", *again)
    simulate(*again, "--overwrite")
    assert_as_released("spline_1d", "out")
    assert Path("out/expected.json").exists()


def test_help_and_version():
    assert "--restart" in run("bkma-vlasov", "--help").stdout
    assert run("bkma-vlasov", "--version").stdout.startswith("bkma-vlasov ")
