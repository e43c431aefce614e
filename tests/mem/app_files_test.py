"""What bkma-mem does with files that it cannot read, must not replace, or cannot write."""

import errno
import gzip
import os
import re
import resource
import shutil
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest
from app_support import EVENT, LHE, QUICK, ROOT, command, facts, refusal, rows, run, weigh

TABLE = "likelihood_ratio,generator_weight\n0.2,1\n0.6,4\n"
GRID = "Format: lhagrid1\n---\n1e-5 1\n10 1000\n21\n9\n7\n0\n0\n---\n"
WRITERS = {
    "w.csv": [LHE, *QUICK],
    "made.lhco": ["generate", "tt_fake", "--events", 3],
    "roc.svg": ["plot", "table.csv", "table.csv"],
}


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("table.csv").write_text(TABLE)


def run_with_limit(kind, limit, *arguments):
    return subprocess.run(
        command(arguments),
        capture_output=True,
        text=True,
        timeout=300,
        preexec_fn=lambda: resource.setrlimit(kind, (limit, limit)),
    )


def test_lhco_rows_in_another_order_give_the_same_weights():
    opening, *objects, missing = EVENT.splitlines(True)
    orders = [[missing, *objects], [*objects[:5], missing, *objects[5:]], [missing, *objects[::-1]]]
    usual, *others = weigh(EVENT + "".join(opening + "".join(each) for each in orders), *QUICK)
    assert float(usual["weight_tth"]) > 0
    assert [other | {"event": "1"} for other in others] == 3 * [usual]


def test_lhco_settings_change_the_fingerprint_only_when_they_are_set():
    def fingerprint(entry):
        return weigh(EVENT, *QUICK, "--set", f"lhco.{entry}")[0]["fingerprint"]

    # From a table that was written before these settings existed.
    assert fingerprint("btag_mask=Any") == "503192668"
    entries = ["btag_mask=any", "btag_mask=1", "btag_mask=3", "muon_ptiso=1", "muon_etrat=1"]
    assert len(set(map(fingerprint, entries))) == len(entries)


def test_a_warning_comes_once_and_leaves_the_json_alone():
    Path("events").write_text(2 * EVENT.replace("82.149 0  0 0", "82.149 0  0 2"))
    done = run("events", "--output", "w.csv", "--json", *QUICK)
    assert done.returncode == 0 and done.stdout.startswith("{")
    assert done.stderr.count("warning: events, line 6: a jet has the btag 2") == 1


@pytest.mark.parametrize(
    "start",
    [
        b"root\0\0\xf3\xc0",
        b"PAR1\x15\x04\x15\n\0",
        b"\x89HDF\r\n\x1a\n\0",
        b"\nHepMC::Version 3.02.05\nHepMC::Asciiv3-START_EVENT_LISTING\n",
        gzip.compress(b"HepMC::Version 2.06.09\n", mtime=0),
        b"<?xml version='1.0'?>\n<root/>\n",
    ],
    ids=["root", "parquet", "hdf5", "hepmc", "gzipped hepmc", "xml"],
)
def test_another_format_is_told_which_ones_are_read(start):
    Path("events").write_bytes(start)
    for smear in ([], ["--smear", 1]):
        message = refusal("events", "--output", "w.csv", *smear)
        assert "LHCO and LHE files" in message and "UTF-8" not in message
    assert not Path("w.csv").exists()


def test_utf_16_is_named():
    Path("events").write_text(EVENT, "utf-16")
    assert "UTF-16" in refusal("events", "--output", "w.csv")


def test_the_manuals_recipe_converts_nanoaod():
    uproot = pytest.importorskip("uproot")
    awkward = pytest.importorskip("awkward")

    def collection(fields, *objects):
        """Two events, of which the second is empty."""
        columns = zip(f"eta phi pt {fields}".split(), zip(*objects, strict=True), strict=True)
        return awkward.zip({name: [list(values), []] for name, values in columns})

    tau_ids = " ".join(f"idDeepTau2017v2p1VS{other}" for other in ("jet", "e", "mu"))
    # EVENT's objects, with others that fail their identification or repeat a lepton or the tau.
    branches = {
        "event": [7, 8],
        "MET_pt": [96.433, 1],
        "MET_phi": [0.9848, 1],
        "Electron": collection(
            "charge cutBased", (-0.3592, -0.5935, 36.759, -1, 4), (1, 2, 30, 1, 1)
        ),
        "Muon": collection(
            "charge mediumId pfRelIso04_all",
            (-2.0472, 1.2149, 18.712, -1, True, 0.01),
            (0.55, 0.85, 15, 1, True, 0.9),
        ),
        "Tau": collection(
            f"charge {tau_ids}",
            (-0.9648, 1.0949, 39.835, 1, 31, 3, 1),
            (0.42, -2.3, 99, 1, 15, 3, 1),
            (-0.36, -0.59, 36, -1, 31, 3, 1),
        ),
        "Jet": collection(
            "jetId btagDeepFlavB",
            (0.5524, 0.8482, 55.525, 6, 0.9),
            (0.9256, -0.9601, 47.822, 2, 0.4),
            (0.4161, -2.2950, 149.234, 6, 0.1),
            (0.4751, -3.0018, 82.149, 6, 0.01),
            (-0.96, 1.09, 45, 6, 0.01),
            (2, 2, 45, 0, 0.01),
        ),
    }
    with uproot.recreate("nano.root") as file:
        arrays = {name: awkward.Array(values) for name, values in branches.items()}
        file.mktree("Events", {name: array.type.content for name, array in arrays.items()})
        file["Events"].extend(arrays)
    [recipe] = re.findall(r"```python\n(.*?)```", (ROOT / "docs/mem.md").read_text(), re.S)
    converted = subprocess.check_output([sys.executable, "-c", recipe, "nano.root"], text=True)

    def objects(text):
        return sorted([*map(float, row.split()[1:])] for row in text.splitlines()[1:9])

    assert objects(converted) == objects(EVENT)
    full, empty = weigh(converted, *QUICK)
    assert full["number"] == "7" and float(full["weight_tth"]) > 0
    assert empty["skipped"] == "needs 2 leptons and has 0"


@pytest.mark.parametrize("config", ['{"scale": 200},', "scale: 200\n---\n,", "\n\n&a {masses: *a}"])
def test_yaml_that_would_run_away_is_an_error_with_its_line(config):
    Path("c.yaml").write_text(config)
    arguments = ["generate", "tth", "--output", "made.lhco", "--config", "c.yaml"]
    done = run_with_limit(resource.RLIMIT_DATA, 1 << 30, *arguments)
    assert done.returncode == 1 and f"c.yaml, line {len(config.splitlines())}: " in done.stderr


@pytest.mark.parametrize("link", [None, os.symlink, os.link])
@pytest.mark.parametrize(
    ("text", "arguments"),
    [
        (EVENT, ["input.svg"]),
        ("scale: 200\n", [LHE, "--config", "input.svg"]),
        (GRID, [LHE, "--set", "pdf=input.svg"]),
        ("scale: 200\n", ["generate", "tth", "--config", "input.svg"]),
        (GRID, ["generate", "tth", "--set", "pdf=input.svg"]),
        (TABLE, ["plot", "input.svg", "table.csv"]),
        (TABLE, ["plot", "table.csv", "table.csv", "input.svg"]),
    ],
    ids=["events", "config", "pdf", "generate config", "generate pdf", "signal", "background"],
)
def test_no_input_is_overwritten(text, arguments, link):
    Path("input.svg").write_text(text)
    if link:
        link("input.svg", "link.svg")
    output = "link.svg" if link else "./input.svg"
    assert "destroy the input" in refusal(*arguments, "--output", output, "--overwrite")
    assert Path("input.svg").read_text() == text


def test_any_name_of_a_file_gives_a_well_formed_picture():
    name = os.fsdecode(b"caf\xe9 \x01\x1b \xef\xbf\xbf \xcf\x84]]>.csv")
    shutil.copy("table.csv", name)
    facts("plot", name, "table.csv", "--output", "roc.svg")
    words = "".join(ElementTree.parse("roc.svg").getroot().itertext())
    assert "ROC curve of caf\ufffd \ufffd\ufffd \ufffd \u03c4]]>" in words


@pytest.mark.parametrize("output", WRITERS)
def test_a_full_disk_gives_one_line_and_no_cut_file(output):
    def fails(limit):
        arguments = [*WRITERS[output], "--output", output, "--overwrite"]
        done = run_with_limit(resource.RLIMIT_FSIZE, limit, *arguments)
        message = f"bkma-mem: error: cannot write {output}: File too large\n"
        return done.returncode == 1 and done.stderr == message

    assert fails(100) and os.listdir() == ["table.csv"]
    Path(output).write_text("earlier work")
    assert fails(0) and Path(output).read_text() == "earlier work"


def test_a_table_on_a_full_disk_ends_with_a_whole_row_and_goes_on():
    arguments = [*WRITERS["w.csv"], "--output", "w.csv"]
    assert "cannot write w.csv" in run_with_limit(resource.RLIMIT_FSIZE, 1000, *arguments).stderr
    kept, count = Path("w.csv").read_text(), len(rows())
    assert kept.endswith("\n") and facts(*arguments)["events_resumed"] == count > 0
    resumed = Path("w.csv").read_text()
    facts(*arguments, "--overwrite")
    assert Path("w.csv").read_text() == resumed


@pytest.mark.parametrize("arguments", [["config"], ["--help"], [LHE, "--output", "w.csv"]])
def test_a_full_standard_output_is_an_error(arguments):
    with open("/dev/full", "w") as full:
        done = subprocess.run(command(arguments), stdout=full, stderr=subprocess.PIPE, text=True)
    assert done.returncode == 1 and "cannot write to standard output" in done.stderr


def test_a_file_system_without_locks_or_flushes_takes_every_output(monkeypatch):
    Path("cluster.cpp").write_text(
        """#include <cerrno>
        #include <cstdlib>
        extern "C" int flock(int, int) { errno = std::atoi(std::getenv("FLOCK_ERROR")); return -1; }
        extern "C" int fsync(int) { errno = std::atoi(std::getenv("FSYNC_ERROR")); return -1; }"""
    )
    subprocess.run(["c++", "-shared", "-fPIC", "cluster.cpp", "-o", "cluster.so"], check=True)
    monkeypatch.setenv("LD_PRELOAD", str(Path("cluster.so").resolve()))
    for output, arguments in WRITERS.items():
        written = set()
        for flock_error, fsync_error in ((524, errno.EINVAL), (errno.ENOLCK, errno.ENOSYS)):
            monkeypatch.setenv("FLOCK_ERROR", str(flock_error))
            monkeypatch.setenv("FSYNC_ERROR", str(fsync_error))
            facts(*arguments, "--output", output, "--overwrite")
            written.add(Path(output).read_text())
        assert len(written) == 1 and "" not in written
        # A network file system may report a full disk only when it is flushed.
        monkeypatch.setenv("FSYNC_ERROR", str(errno.EDQUOT))
        assert "quota" in refusal(*arguments, "--output", output, "--overwrite")
