"""The plugin, driven through MadGraph as a user would. `.ci/madgraph` runs these."""

import subprocess
from collections.abc import Iterable
from pathlib import Path

import pytest
from cases import LARGE, SHIPPED, VARIETY, Case
from mg5 import REFERENCES, ROOT, run_madgraph

PROCESSES = ROOT / "apps/mem/processes"
POCL = "Portable Computing Language"


def generate(cases: dict[str, Case], scratch: Path) -> Path:
    commands, model = [], "sm"
    for name, case in cases.items():
        if case.model != model:
            model = case.model
            commands.append(f"import model {model}")
        commands += [f"generate {case.process}", f"output bkma out --name={name}"]
    log = run_madgraph(commands, scratch)
    assert {path.stem for path in scratch.glob("out/*.hpp")} == set(cases), log
    return scratch / "out"


def assert_agreement(folder: Path, names: Iterable[str], scratch: Path) -> None:
    """With MadGraph to 1e-10, as C++ and on PoCL."""
    names = list(names)
    command = ["c++", "-std=c++20", "-Wall", "-Wextra", "-Wshadow", "-Werror"]
    command += [f"-I{ROOT}/include", f"-I{ROOT}/apps/mem", f"-DBKMA_PROCESSES={','.join(names)}"]
    command += [f"-include{folder / name}.hpp" for name in names]
    command += [str(Path(__file__).with_name("compare.cpp")), "-lOpenCL", "-o", "compare"]
    subprocess.run(command, cwd=scratch, check=True)
    output = subprocess.check_output([scratch / "compare", folder, REFERENCES], text=True)
    print(output)
    rows = [line.split("\t") for line in output.splitlines()]
    assert [row for row in rows if not float(row[1]) < 1e-10] == []
    for where in ("C++", POCL):
        assert {name for name, _, place in rows if place == where} == set(names)


def test_shipped_processes_agree_with_madgraph(tmp_path: Path) -> None:
    assert {path.stem for path in PROCESSES.glob("*.cl")} == set(SHIPPED)
    assert_agreement(PROCESSES, SHIPPED, tmp_path)


def test_a_shipped_process_is_what_the_plugin_generates(tmp_path: Path) -> None:
    log = run_madgraph(["generate g g > t t~ h", "output bkma out"], tmp_path)
    for name in ("gg_tth.hpp", "gg_tth.cl"):
        assert (tmp_path / "out" / name).read_bytes() == (PROCESSES / name).read_bytes(), log


def test_the_documented_command_runs_whichever_python3_is_on_the_path(
    tmp_path: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    (tmp_path / "python3").symlink_to("/bin/false")
    monkeypatch.setenv("PATH", str(tmp_path), prepend=":")
    # What MadGraph starts, such as its event generator, needs the same Python.
    log = run_madgraph(["shell python3 -m six && touch found_six"], tmp_path)
    assert (tmp_path / "found_six").exists(), log


def test_every_kind_of_vertex_agrees_with_madgraph(tmp_path: Path) -> None:
    assert_agreement(generate(VARIETY, tmp_path), VARIETY, tmp_path)


@pytest.mark.slow
def test_large_processes_agree_with_madgraph(tmp_path: Path) -> None:
    assert_agreement(generate(LARGE, tmp_path), LARGE, tmp_path)


@pytest.mark.slow
def test_every_shipped_process_is_what_the_plugin_generates(tmp_path: Path) -> None:
    log = run_madgraph((PROCESSES / "processes.mg5").read_text().splitlines(), tmp_path)
    for name in [name + suffix for name in SHIPPED for suffix in (".hpp", ".cl")]:
        assert (tmp_path / name).read_bytes() == (PROCESSES / name).read_bytes(), log


SIMPLE = "generate u u~ > t t~"
REFUSED = {
    "polarised particles are not supported": ["generate u u~ > w+{0} w-", "output bkma out"],
    "squared orders are not supported": [f"{SIMPLE} QED^2==2", "output bkma out"],
    "on-shell s-channels ($) are not supported": ["generate u u~ > e+ e- $ z", "output bkma out"],
    "--fast is not an option": [SIMPLE, "output bkma out --fast"],
    "--name takes a C++ identifier": [SIMPLE, "output bkma out --name=../x"],
    "--name is for one matrix element": ["generate p p > t t~", "output bkma out --name=x"],
    "two processes would be called uux_epem": [
        "generate u u~ > z > e+ e-",
        "add process u u~ > a > e+ e-",
        "output bkma out",
    ],
    "the Feynman gauge is not supported": ["set gauge Feynman", SIMPLE, "output bkma out"],
    "the complex mass scheme is not supported": [
        "set gauge unitary",
        "set complex_mass_scheme True",
        SIMPLE,
        "output bkma out",
    ],
    "the model MSSM_SLHA2 is not supported": [
        "set complex_mass_scheme False",
        "import model MSSM_SLHA2",
        SIMPLE,
        "output bkma out",
    ],
    "loops are not supported": ["import model sm", f"{SIMPLE} [virt=QCD]", "output bkma out"],
}


def test_refusals_name_their_cause_and_write_nothing(tmp_path: Path) -> None:
    commands = [each for commands in REFUSED.values() for each in commands]
    log = run_madgraph(commands, tmp_path, past_errors=True)
    assert [cause for cause in REFUSED if cause not in log] == [], log
    assert not (tmp_path / "out").exists()


def test_output_replaces_only_its_own_files(tmp_path: Path) -> None:
    folder = tmp_path / "out"
    folder.mkdir()
    (folder / "notes.txt").write_text("mine")
    (folder / "gg_tt.cl").write_text("mine too")
    (folder / "uux_tt.hpp").write_text((PROCESSES / "uux_tth.hpp").read_text())
    commands = ["generate g g > t t~", "output bkma out -f", "output bkma out/notes.txt"]
    commands += [
        "define q = u c",
        "define qx = u~ c~",
        "generate q qx > t t~",
        "output bkma out -f",
    ]
    log = run_madgraph(commands, tmp_path, past_errors=True)
    assert "gg_tt.cl was not generated by this plugin" in log
    assert "cannot write" in log
    assert (folder / "notes.txt").read_text() == "mine"
    assert (folder / "gg_tt.cl").read_text() == "mine too"
    assert not (folder / "gg_tt.hpp").exists()
    assert "using ccx_tt = uux_tt;" in (folder / "uux_tt.hpp").read_text()
