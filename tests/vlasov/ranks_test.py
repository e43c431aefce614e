"""bkma-vlasov on several ranks: they agree with one, send little, and end together."""

import os
import re
import signal
import subprocess

import numpy as np
import pytest
from program import (
    ALL_PHYSICS,
    PROGRAM,
    SMALL,
    arrays,
    assert_same,
    command,
    contents,
    facts,
    refusal,
    run,
)


@pytest.mark.parametrize("method", ["spline", "lagrange"])
@pytest.mark.parametrize("dims", [1, 2])
def test_ranks_agree_and_take_over_from_each_other(tmp_path, dims, method):
    case = [*SMALL[dims], "--interpolation", method]
    facts(*case, "--steps", 30, "--output", tmp_path / "alone")
    for ranks in range(1, 7):
        assert (
            facts(*case, "--steps", 30, "--output", tmp_path / f"{ranks}", ranks=ranks)["ranks"]
            == ranks
        )
    facts(*case, "--steps", 11, "--output", tmp_path / "both", ranks=3)
    facts("--restart", tmp_path / "both", "--steps", 30, ranks=2)
    for folder in (*"123456", "both"):
        for name in ("checkpoint.h5", "snapshot_0000030.h5"):
            assert_same(tmp_path / "alone" / name, tmp_path / folder / name, 1e-12)


@pytest.mark.parametrize("method", ["spline", "lagrange"])
def test_ranks_agree_on_any_process_grid_with_all_the_physics(tmp_path, method):
    (tmp_path / "case.yaml").write_text(ALL_PHYSICS)
    case = [tmp_path / "case.yaml", "--interpolation", method, "--output"]
    facts(*case, tmp_path / "alone", "--steps", 12)
    for grid in ([2, 1, 1, 3], [1, 3, 2, 1], [2, 2, 1, 1], [1, 1, 5, 1]):
        folder, ranks = tmp_path / str(grid), np.prod(grid)
        flag = ["--process-grid", ",".join(map(str, grid))]
        assert facts(*flag, *case, folder, "--steps", 7, ranks=ranks)["process_grid"] == grid
        facts("--restart", folder, "--steps", 12, *flag, ranks=ranks)
        for name in ("checkpoint.h5", "snapshot_0000012.h5"):
            assert_same(tmp_path / "alone" / name, folder / name, 1e-12)


def test_a_rank_may_hold_nothing(tmp_path):
    for ranks in (1, 5):
        case = ["landau", "--grid", 4, "--v-max", 3, "--amplitude", 0.1, "--steps", 5]
        facts(*case, "--output", tmp_path / f"{ranks}", ranks=ranks)
    assert_same(tmp_path / "1/checkpoint.h5", tmp_path / "5/checkpoint.h5", 1e-12)


def test_ranks_send_only_halos_and_densities():
    case = ["landau", "--grid", "16,96", "--interpolation", "lagrange", "--steps", 100]
    assert facts(*case)["bytes_sent_per_step"] == 0
    halos = 2 * 3 * 16 * 8
    sent = facts(*case, "--process-grid", "1,3", ranks=3)["bytes_sent_per_step"]
    assert halos < sent < halos + 2 * 16 * 8 + 200


@pytest.mark.parametrize("grid", ["2,2", "3", "1,1,3,1", "0,3", "-1,-3", "1,99"])
def test_a_process_grid_that_does_not_fit_is_one_error(tmp_path, grid):
    said = refusal(*SMALL[1], f"--process-grid={grid}", "--output", tmp_path / "out", ranks=3)
    assert said.count("does not fit") == 1 and "on rank" not in said
    assert not (tmp_path / "out").exists()


def test_a_dead_rank_ends_the_others_and_leaves_a_checkpoint(tmp_path):
    case = [*SMALL[1], "--checkpoint-every", 1, "--steps", 10**6, "--output", tmp_path]
    going = subprocess.Popen(command(case, 3), stderr=subprocess.PIPE, stdout=subprocess.PIPE)
    assert any(b"step" in line for line in going.stderr)
    own = ["pgrep", "-f", f"^{PROGRAM} .*{tmp_path}"]
    os.kill(int(subprocess.check_output(own).split()[-1]), signal.SIGKILL)
    going.communicate(timeout=60)
    assert going.returncode != 0 and subprocess.run(own).returncode == 1
    steps = len(arrays(tmp_path / "checkpoint.h5")["time"]) + 3
    facts("--restart", tmp_path, "--steps", steps)
    facts(*SMALL[1], "--steps", steps, "--output", tmp_path / "whole")
    assert_same(tmp_path / "checkpoint.h5", tmp_path / "whole/checkpoint.h5", 1e-10)


def test_an_error_on_one_rank_ends_them_all(tmp_path):
    (tmp_path / "file").touch()
    said = refusal("landau", "--output", tmp_path / "file/below", ranks=3)
    assert "error on rank 0: cannot write to the folder" in said
    assert refusal("landau", "--k", "0", ranks=3).count("k is '0'") == 1


@pytest.mark.parametrize(
    "launcher", [{"SLURM_STEP_NUM_TASKS": "4"}, {"PMI_SIZE": "2"}, {"PMI_RANK": "1"}]
)
def test_processes_that_mpi_does_not_join_are_an_error(tmp_path, launcher):
    case = [*SMALL[1], "--steps", 1, "--output", tmp_path]
    said = refusal(*case, env=os.environ | launcher)
    assert "each would do the whole job" in said
    assert not contents(tmp_path)
    name, value = re.search(r"`env (\w+)=(\w+)`", said).groups()
    assert run(*case, env=os.environ | launcher | {name: value}).returncode == 0
