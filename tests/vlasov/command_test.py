"""bkma-vlasov as its users run it: what it reads, what it writes, and what it refuses."""

import errno
import json
import os
import random
import re
import resource
import shutil
import signal
import subprocess
import time
from xml.etree import ElementTree

import h5py
import numpy as np
import pytest
import xarray
from program import (
    ALL_PHYSICS,
    HERE,
    SMALL,
    arrays,
    assert_same,
    command,
    contents,
    facts,
    refusal,
    run,
    scale_of,
)


@pytest.mark.parametrize("dims", [1, 2])
def test_xarray_opens_files_that_agree_with_each_other(tmp_path, dims):
    case = (
        ["two-stream", "--grid", "32,128"]
        if dims == 1
        else ["landau", "--dims", 2, "--grid", "16,12,48,40"]
    )
    facts(*case, "--amplitude", 0.05, "--steps", 20, "--snapshot-every", 10, "--output", tmp_path)
    series = xarray.open_dataset(tmp_path / "series.h5")
    assert series.attrs["config"] == (tmp_path / "resolved.yaml").read_text()
    assert series.sizes == {"time": 21, "mode": 8}
    assert run("--version").stdout.split() == ["bkma-vlasov", series.attrs["bkma_version"]]
    snapshots = [xarray.open_dataset(path) for path in sorted(tmp_path.glob("snapshot_*.h5"))]
    assert [each.attrs["step"] for each in snapshots] == [0, 10, 20]
    velocities, places = ["vx", "vy"][:dims], ["x", "y"][:dims]
    for now in snapshots:
        assert now.f.dims == ("time", *places, *velocities)
        dx, dv = (np.prod([now[a][1] - now[a][0] for a in axes]) for axes in (places, velocities))
        then = series.sel(time=now.time)
        np.testing.assert_allclose(now.f.sum(velocities) * dv, now.density, rtol=1e-8)
        kinetic = (now.f * sum(now[v] ** 2 for v in velocities)).sum() * dx * dv / 2
        np.testing.assert_allclose(kinetic, then.kinetic_energy, rtol=1e-8)
        field = sum((now[f"E{a}"] ** 2).sum() for a in places) * dx / 2
        np.testing.assert_allclose(field, then.field_energy, rtol=1e-12)
        np.testing.assert_allclose(field + kinetic, then.total_energy, rtol=1e-8)
        entropy = -(now.f * np.log(now.f.where(now.f > 0))).sum() * dx * dv
        np.testing.assert_allclose(entropy, then.entropy, rtol=1e-5)
        for place in places:
            wave = now[f"E{place}"].mean([a for a in places if a != place])[0]
            modes = then[f"E{place}_modes_real"] + 1j * then[f"E{place}_modes_imag"]
            expected = 2 * np.fft.fft(wave)[1:6] / wave.size
            np.testing.assert_allclose(modes[0, :5], expected, atol=1e-14)
    assert series.min_f[0] == snapshots[0].f.min()
    start, k = snapshots[0], 0.2 if dims == 1 else 0.5
    for place in places:
        assert abs(start[f"E{place}"] + 0.05 / k * np.sin(k * start[place])).max() < 1e-9
    for plot in ("field.svg", "phase_space.svg", "conservation.svg"):
        assert ElementTree.parse(tmp_path / plot).getroot().tag.endswith("svg")


@pytest.mark.parametrize("dims", [1, 2])
def test_a_restart_goes_on_to_the_same_bits(tmp_path, dims):
    whole = facts(*SMALL[dims], "--steps", 50, "--output", tmp_path / "whole")
    facts(*SMALL[dims], "--steps", 21, "--output", tmp_path / "parts")
    facts("--restart", tmp_path / "parts", "--steps", 30)
    parts = facts(*SMALL[dims], "--output", tmp_path / "parts", "--restart", "--steps", 50)
    assert parts["rate"] == whole["rate"]
    for name in ("checkpoint.h5", "series.h5", "snapshot_0000050.h5"):
        assert_same(tmp_path / "whole" / name, tmp_path / "parts" / name)


def test_all_the_physics_restarts_to_the_same_bits_and_has_its_variables(tmp_path):
    (tmp_path / "case.yaml").write_text(ALL_PHYSICS)
    found = facts(tmp_path / "case.yaml", "--steps", 8, "--output", tmp_path / "whole")
    assert found["theory_rate"] is None and found["min_f"] < 0
    assert "is negative" in (tmp_path / "whole/phase_space.svg").read_text()
    facts(tmp_path / "whole/resolved.yaml", "--steps", 3, "--output", tmp_path / "parts")
    facts("--restart", tmp_path / "parts", "--steps", 8)
    assert_same(tmp_path / "whole/checkpoint.h5", tmp_path / "parts/checkpoint.h5")
    last = xarray.open_dataset(tmp_path / "whole/snapshot_0000008.h5")
    assert last.f_ions.dims == ("time", "x", "y", "vx_ions", "vy_ions")
    series = xarray.open_dataset(tmp_path / "whole/series.h5")
    np.testing.assert_allclose(series.mass_electrons + series.mass_ions, series.mass)


def test_an_initial_file_gives_the_run_that_wrote_it(tmp_path):
    facts(*SMALL[2], "--steps", 5, "--output", tmp_path / "first")
    (tmp_path / "first/snapshot_0000000.h5").rename(tmp_path / "a, 'b'.h5")
    (tmp_path / "case.yaml").write_text(
        (tmp_path / "first/resolved.yaml").read_text() + "initial: a, 'b'.h5"
    )
    facts(tmp_path / "case.yaml", "--steps", 2, "--output", tmp_path / "second", ranks=3)
    (tmp_path / "a, 'b'.h5").unlink()
    facts("--restart", tmp_path / "second", "--steps", 5)
    assert_same(tmp_path / "first/checkpoint.h5", tmp_path / "second/checkpoint.h5", 1e-12)
    own = tmp_path / "first/snapshot_0000005.h5"
    said = refusal(*SMALL[2], "--initial", own, "--output", tmp_path / "first", "--overwrite")
    assert "would destroy the input" in said


def with_last(value):
    f = np.ones((23, 65), ">f4")
    f[-1, -1] = value
    return {"f": f}


@pytest.mark.parametrize(
    ("variables", "words"),
    [
        (with_last(np.nan), "has a NaN"),
        (with_last(np.inf), "an infinity"),
        ({"f": np.ones((65, 23))}, "has the shape (65, 23), and the grid is (23, 65)"),
        ({"f": np.zeros((23, 65))}, "no mass"),
        ({"g": np.ones((23, 65))}, "no variable f"),
        (None, "No such file"),
    ],
)
def test_a_bad_initial_file_is_an_error_on_all_ranks(tmp_path, variables, words):
    if variables:
        with h5py.File(tmp_path / "f.h5", "w") as file:
            file.update(variables)
    case = [*SMALL[1], "--initial", tmp_path / "f.h5", "--process-grid", "3,1"]
    said = refusal(*case, "--output", tmp_path / "out", ranks=3)
    assert said.count(words) == 1 and "on rank" not in said
    assert not (tmp_path / "out").exists()


def test_a_kill_at_any_moment_leaves_a_checkpoint_to_go_on_from(tmp_path):
    case = [*SMALL[1], "--checkpoint-every", 1, "--steps", 10**6]
    moments = random.Random(1)
    for turn in range(6):
        going = subprocess.Popen(
            command([*case, "--output", tmp_path, *["--restart"][:turn]]), stderr=subprocess.PIPE
        )
        assert b"step" in going.stderr.readline()
        if turn == 0:
            assert "another run" in refusal(*case, "--output", tmp_path, "--overwrite")
        time.sleep(moments.uniform(0, 0.05))
        going.kill()
        assert going.wait() == -signal.SIGKILL
    steps = len(arrays(tmp_path / "checkpoint.h5")["time"]) + 3
    facts("--restart", tmp_path, "--steps", steps)
    facts(*SMALL[1], "--steps", steps, "--output", tmp_path / "whole")
    assert_same(tmp_path / "checkpoint.h5", tmp_path / "whole/checkpoint.h5")


def disk_of(size):
    return lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))


def test_a_failed_write_keeps_the_last_checkpoint(tmp_path):
    facts("landau", "--steps", 2, "--device", "cpu", "--output", tmp_path)
    before = contents(tmp_path)
    said = refusal(
        "--restart", tmp_path, "--steps", 4, "--device", "cpu", preexec_fn=disk_of(2**18)
    )
    assert "cannot write" in said and "too large" in said
    assert contents(tmp_path).keys() == before.keys()
    assert contents(tmp_path)["checkpoint.h5"] == before["checkpoint.h5"]


def test_a_full_disk_gives_one_line_and_no_cut_file(tmp_path):
    case = [*SMALL[1], "--steps", 1, "--device", "cpu", "--output"]
    facts(*case, tmp_path / "whole")
    sizes = {name: len(data) for name, data in contents(tmp_path / "whole").items()}
    for room in {0, 500, 5000, *(size - 1 for size in sizes.values())}:
        folder = tmp_path / str(room)
        said = refusal(*case, folder, preexec_fn=disk_of(room))
        (line,) = (line for line in said.splitlines() if not line.startswith("["))
        assert re.fullmatch(rf"bkma-vlasov: error: cannot write {folder}/\S+: File too large", line)
        assert all(len(data) == sizes[name] for name, data in contents(folder).items())


@pytest.mark.parametrize("flag", ["--json", "--dump-config", "--help", "--version"])
def test_a_full_standard_output_is_an_error(flag):
    with open("/dev/full", "w") as full:
        done = subprocess.run(
            command([*SMALL[1], "--steps", 1, flag]), stdout=full, stderr=subprocess.PIPE, text=True
        )
    assert done.returncode == 1 and "cannot write to standard output" in done.stderr


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    """Gives the environment in which the file system fails with these error numbers."""
    library = tmp_path_factory.mktemp("cluster") / "cluster.so"
    source = HERE / "cluster_file_system.cpp"
    subprocess.run(["c++", "-shared", "-fPIC", source, "-o", library], check=True)
    return lambda **numbers: (
        os.environ | {"LD_PRELOAD": str(library)} | {k: str(v) for k, v in numbers.items()}
    )


@pytest.mark.parametrize("number", [524, errno.ENOLCK, errno.ENOSYS, errno.EOPNOTSUPP])
def test_a_file_system_needs_no_locks_flushes_or_known_size(tmp_path, cluster, number):
    flush = errno.EINVAL if number == errno.ENOLCK else number
    lacking = cluster(FLOCK_ERROR=number, FSYNC_ERROR=flush) | {"HDF5_USE_FILE_LOCKING": "TRUE"}
    for arguments in ([*SMALL[1], "--steps", 2], ["--restart", "--steps", 4]):
        done = run(*arguments, "--output", tmp_path, env=lacking)
        assert done.returncode == 0, done.stderr
    assert len(arrays(tmp_path / "checkpoint.h5")["time"]) == 5


def test_a_flush_that_loses_data_is_an_error(tmp_path, cluster):
    said = refusal(*SMALL[1], "--output", tmp_path, env=cluster(FSYNC_ERROR=errno.EDQUOT))
    assert "quota exceeded" in said
    assert not contents(tmp_path)


def test_an_input_is_never_overwritten(tmp_path):
    folder = tmp_path / "out"
    facts(*SMALL[1], "--steps", 2, "--output", folder)
    case = folder / "resolved.yaml"
    case.write_text(case.read_text() + "# my note\n")
    (tmp_path / "link.yaml").symlink_to(case)
    shutil.copy(folder / "checkpoint.h5", folder / "snapshot_0000009.h5")
    before = contents(folder)
    for source in ([case], [tmp_path / "link.yaml"], ["--restart", folder / "snapshot_0000009.h5"]):
        assert "would destroy the input" in refusal(*source, "--output", folder, "--overwrite")
    assert contents(folder) == before
    assert facts(case, "--steps", 4, "--output", folder, "--restart")["steps"] == 4
    assert case.read_bytes() == before["resolved.yaml"]


def test_damage_to_a_checkpoint_is_refused_or_does_no_harm(tmp_path):
    facts(*SMALL[1], "--steps", 9, "--output", tmp_path / "first")
    sound = (tmp_path / "first/checkpoint.h5").read_bytes()
    with h5py.File(tmp_path / "first/checkpoint.h5") as file:
        row = file["f"].id.get_chunk_info(7)
    again = ["--restart", tmp_path / "copy.h5", "--steps", 12, "--overwrite", "--output"]

    def restart_from(data, folder):
        (tmp_path / "copy.h5").write_bytes(data)
        return run(*again, tmp_path / folder, "--device", "cpu")

    def changed(at, new):
        return sound[:at] + new + sound[at + len(new) :]

    for data in [
        b"",
        b"text",
        sound[:-1],
        changed(row.byte_offset + 9, b"??"),
        changed(row.byte_offset, bytes(row.size)),
        (tmp_path / "first/series.h5").read_bytes(),
    ]:
        assert "is damaged" in restart_from(data, "never").stderr
    assert not (tmp_path / "never").exists()
    assert restart_from(sound, "sound").returncode == 0
    for at in random.Random(2).sample(range(len(sound)), 40):
        done = restart_from(changed(at, bytes([sound[at] ^ 16])), "flipped")
        if done.returncode == 0:
            assert_same(tmp_path / "sound/checkpoint.h5", tmp_path / "flipped/checkpoint.h5")
        else:
            assert done.returncode == 1 and "is damaged" in done.stderr, at


def test_a_checkpoint_of_format_1_goes_on(tmp_path):
    shutil.copy(HERE / "format_1.h5", tmp_path / "checkpoint.h5")
    facts("--restart", tmp_path, "--steps", 10)
    facts(tmp_path / "resolved.yaml", "--output", tmp_path / "whole")
    earlier = len(arrays(HERE / "format_1.h5")["time"])
    added = ["entropy", "min_f", "momentum_x", "Ex_modes_real", "Ex_modes_imag"]
    whole = arrays(tmp_path / "whole/checkpoint.h5")
    for name, values in arrays(tmp_path / "checkpoint.h5").items():
        first = earlier if name in added else 0
        assert np.isnan(values[:first]).all()
        assert np.abs(values - whole[name])[first:].max() <= 1e-11 * scale_of(whole, name), name
    with h5py.File(tmp_path / "checkpoint.h5", "r+") as file:
        file.attrs["format_version"] = 3
    assert "version 3" in refusal("--restart", tmp_path)


def test_a_longer_restart_spaces_its_snapshots_anew_and_keeps_the_users_files(tmp_path):
    (tmp_path / "case.yaml").write_text("grid: 16  # mine")
    facts(tmp_path / "case.yaml", "--steps", 8, "--output", tmp_path)
    shutil.copy(tmp_path / "checkpoint.h5", tmp_path / "kept.h5")
    facts("--restart", tmp_path, "--steps", 400)
    assert len(list(tmp_path.glob("snapshot_*"))) == 9 + 8
    assert (tmp_path / "case.yaml").read_text() == "grid: 16  # mine"
    assert "starts a branch" in refusal("--restart", tmp_path / "kept.h5", "--overwrite")


def test_a_doubtful_fit_has_a_warning():
    assert "warning" not in run("landau", "--amplitude", 0.01).stderr
    assert "linear theory has -0.153" in run("landau", "--grid", 16).stderr
    assert "to be trusted" in run("landau", "--steps", 100).stderr
    both_phases = run("landau", "--amplitude", 0.5, "--fit-window", "0,40", "--json")
    assert "the fit is poor" in both_phases.stderr
    found = json.loads(both_phases.stdout)
    assert (found["fit_method"], found["fit_is_poor"]) == ("envelope", True)


def test_output_is_replaced_only_when_asked(tmp_path):
    (tmp_path / "snapshot_notes.h5").write_text("mine")
    facts(*SMALL[1], "--steps", 8, "--output", tmp_path)
    before = contents(tmp_path)
    assert "--overwrite" in refusal("landau", "--output", tmp_path)
    assert "'k: 0.2'" in refusal("landau", "--output", tmp_path, "--restart")
    assert "past this run's 3 steps" in refusal("--restart", tmp_path, "--steps", 3)
    assert "too large" in refusal("landau", "--grid", 10**7, "--output", tmp_path, "--overwrite")
    assert "has room for" in refusal(
        "landau", "--steps", 10**9, "--snapshot-every", 1, "--output", tmp_path, "--overwrite"
    )
    assert contents(tmp_path) == before
    facts(*SMALL[1], "--steps", 1, "--output", tmp_path, "--overwrite")
    assert sorted(path.name[9:] for path in tmp_path.glob("snapshot_*")) == [
        "0000000.h5",
        "0000001.h5",
        "notes.h5",
    ]


@pytest.mark.parametrize("preset", ["landau", "two-stream", "bump-on-tail"])
def test_a_dumped_case_reads_back_however_it_is_saved(tmp_path, preset):
    dumped = run(preset, "--dims", 2, "--dump-config").stdout
    assert facts(preset, "--dump-config")["dims"] == 1
    for text, encoding in [
        (dumped, "utf-8"),
        ("---\n# a note\n" + dumped.upper().replace("\n", "  \r\n\r\n"), "utf-8-sig"),
        (dumped, "utf-16"),
    ]:
        (tmp_path / "case.yaml").write_bytes(text.encode(encoding))
        assert run(tmp_path / "case.yaml", "--dump-config").stdout == dumped != ""


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("k: 0.5\nstepz: 3", "line 2: unknown key 'stepz'"),
        ("k: 0.5\nK: 0.4", "line 2: k is given twice"),
        ("k: 0.5\n---\nk: 0.4", "second document"),
        ('{"k": 0.4},', "line 1: a stray comma"),
        ("k:0.5", "a space after the colon"),
        ("", "expected entries"),
        ("k: [", "line 1"),
        ("k:", "k needs a plain value"),
        ("k: 0,5", "k is '0,5'"),
        ("dt: .nan", "dt is '.nan'"),
        ("steps: 2.5", "not a whole number"),
        ("dims: 3", "dims is '3'"),
        ("grid: [8, 8, 8]", "1 or 2 values"),
        ("{grid: 8, mode: 4}", "cannot show mode 4"),
        ("{dims: 2, grid: 2000}", "GB of memory"),
        ("{preset: two-stream, v_max: 2}", "drifts at 2.4"),
        ("preset: landow", "must be one of landau"),
        ("v0: 3", "v0 is the speed"),
        ("{grid: 16, populations: [{temperature: 1e-6}], v_max: 6}", "holds a density of 0.0"),
        ("degree: 5", "3 for splines"),
        ("fit_window: [3, 1]", "the earlier first"),
        ("populations: [{density: 0.5}]", "add up to 0.5"),
        ("populations: [{temprature: 1}]", "unknown key 'temprature'"),
        ("populations: [{temperature: -1}]", "temperature is '-1'"),
        ("species: [{mass: 2}]", "needs a mass and a charge"),
        ("species: {mass: 2}", "species must be a list"),
        ("species: [{mass: 2, charge: 1, name: a/b}]", "name is 'a/b'"),
        ("species: [{mass: 2, charge: 1, k: 1}]", "unknown key 'k'"),
        ("magnetic_field: 1", "needs dims: 2"),
        ("{dims: 2, magnetic_field: 40}", "choose a dt under 0.025"),
        ("collision_temperature: 2", "needs a collision_rate"),
        ("external_field: [{frequency: 1}]", "needs an amplitude"),
        ("external_field: [{amplitude: [1, 1]}]", "takes one value"),
        ("external_field: [{amplitude: 1, mode: 64}]", "too coarse for mode 64"),
        ("amplitude: 0", "amplitude is '0'"),
        pytest.param("#" * 70000, "at most 64 KiB", id="huge"),
    ],
)
def test_a_bad_case_is_refused_before_any_write(tmp_path, text, words):
    (tmp_path / "case.yaml").write_text(text)
    assert words in refusal(tmp_path / "case.yaml", "--output", tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_bad_flags_are_named(tmp_path):
    assert "name a case" in refusal()
    assert "neither a preset" in refusal("landow")
    assert "--stepz" in refusal("landau", "--stepz", 3)
    assert "unknown device" in refusal("landau", "--device", "abacus")
    assert "no checkpoint" in refusal("--restart", tmp_path)
    assert "--output" in refusal("landau", "--restart")
