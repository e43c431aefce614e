"""The flags and JSON keys of bkma."""

import json
from xml.etree import ElementTree

import pytest
from released_commands import (
    DEVICE,
    NULL,
    NUMBER,
    STORED,
    assert_has,
    assert_positive,
    facts,
    is_refused,
    run,
)

COMPILERS = "gcc gcc-offload clang-offload nvcc sycl-dpcpp sycl-adaptivecpp hipcc"
ON_GPU = not DEVICE.startswith("cpu")


def on_device(*arguments):
    found = facts("bkma", *arguments, "--device", DEVICE)
    assert found["device"] == DEVICE.split(":")[0] and found["device_name"]
    return found


@pytest.mark.parametrize("name", ["", "advect", "plan", "bench", "doctor", "watch", "roofline"])
def test_help_and_version(name):
    assert "--version" in run("bkma", *name.split(), "--help").stdout
    assert run("bkma", *name.split(), "--version").stdout.startswith("bkma ")


def test_advect_reads_every_key_of_its_file():
    found = facts("bkma", "advect", STORED / "advection.ini")
    assert found["device"] == "cpu"
    assert (found["shape"], found["steps"], found["dt"]) == ([6, 40, 3], 7, 0.004)
    assert found["mean_abs_error"] == pytest.approx(0.000401672479, rel=1e-6)


def test_advect_flags_override_the_file():
    found = on_device("advect", STORED / "advection.ini", "--shape", "5,32,2", "--steps", 3)
    assert (found["shape"], found["steps"], found["dt"]) == ([5, 32, 2], 3, 0.004)
    assert found["mean_abs_error"] == pytest.approx(0.000502834386, rel=1e-6)
    assert_positive(found, "seconds_per_step", "gb_per_s", "share_of_copy")
    assert_has(found, schedule=str, scratch_bytes=int)


def test_advect_defaults():
    found = on_device("advect", "--shape", "4,32,1")
    assert (found["steps"], found["dt"]) == (50, 0.001)
    assert found["mean_abs_error"] == pytest.approx(2.99218672e-05, rel=1e-6)
    assert is_refused("bkma", "advect", "--shape", "many")


@pytest.mark.parametrize("max_shift", ["2.5", "any"])
def test_plan(max_shift):
    found = on_device("plan", "--shape", "8,512,16", "--max-shift", max_shift)
    assert (found["shape"], found["array_bytes"]) == ([8, 512, 16], 8 * 8 * 512 * 16)
    assert_has(found, schedule=str, reason=str, stages=int, segments=int, scratch_bytes=int)
    assert_has(found, on_chip_bytes=int, groups=int, threads=int, occupancy=NUMBER)
    assert_has(found["tile"], slabs=int, points=int, columns=int)
    assert found["occupancy_limit"] in ("registers", "on_chip_memory", "threads")
    under_ridge = found["flops_per_byte"] < found["ridge_flops_per_byte"]
    assert found["bound_by"] == ("memory" if under_ridge else "arithmetic")
    if ON_GPU:
        assert_has(found, registers=int, resident_groups=int, driver_resident_groups=(int, NULL))


def test_bench():
    slabs = 512 if ON_GPU else 128
    name = f"correlate1d-3/float64/{slabs}x512x512/axis2"
    [row] = [row for row in on_device("bench", "--filter", name)["rows"] if row["name"] == name]
    assert (row["shape"], row["dtype"]) == ([slabs, 512, 512], "float64")
    assert row["share_of_copy"] == pytest.approx(row["gb_per_s"] / row["copy_gb_per_s"])
    assert_has(row, scratch_bytes=int, schedule=str)


def test_doctor_with_no_compiler_on_the_path(tmp_path):
    done = run("bkma", "doctor", "--json", "--timeout", 60, status=None, PATH=str(tmp_path))
    found = json.loads(done.stdout)
    assert found["gpu_usable"] is (done.returncode == 0)
    for each in found["gpus"]:
        assert_has(each, name=str, driver=(str, NULL), architecture=(str, NULL))
    for each in found["driver_faults"] + found["toolchains"]:
        assert_has(each, verdict=str, detail=str, remedy=str)
    toolchains = {each["name"]: each for each in found["toolchains"]}
    for name in COMPILERS.split():
        assert (toolchains[name]["verdict"], toolchains[name]["ran_on"]) == ("not_installed", None)
        assert_has(toolchains[name], compile_line=(str, NULL))
    assert any(name.startswith("opencl") for name in toolchains)


def watched(*program, status):
    done = run("bkma", "watch", "--json", "--", *program, status=status)
    return done.stdout, json.loads(done.stderr.splitlines()[-1])


def test_watch_a_program_with_no_kernels():
    said, found = watched("sh", "-c", 'echo "$0"; exit 7', "a b", status=7)
    assert (said, found["exit_status"], found["verdict"]) == ("a b\n", 7, "no_kernel_ran")
    assert found["blind_spots"] == found["kernels"] == found["transfers"] == []
    assert_has(found, explanation=str, seconds=NUMBER, gpu_span_seconds=NUMBER)
    run("bkma", "watch", "--", "true")
    run("bkma", "watch", "--require-gpu", "--", "true", status=1)
    run("bkma", "watch", "--", "no-such-program", status=127)


@pytest.mark.skipif(not DEVICE.startswith("cuda"), reason="RELEASED_DEVICE is not cuda")
def test_watch_a_program_with_kernels():
    _, found = watched("bkma", "advect", "--device", DEVICE, "--shape", "8,64,4", status=0)
    assert found["verdict"] in ("transfers_dominate", "launches_too_small", "gpu_busy")
    assert sum(each["count"] for each in found["kernels"]) >= 50 and found["transfers"]
    for each in found["kernels"]:
        assert_has(each, name=str, count=int, seconds=NUMBER)
    for each in found["transfers"]:
        assert_has(each, direction=str, count=int, seconds=NUMBER, bytes=int)


def test_roofline(tmp_path):
    found = on_device("roofline", "--svg", tmp_path / "roofline.svg")
    assert ElementTree.parse(tmp_path / "roofline.svg").getroot().tag.endswith("svg")
    assert_positive(found, "bandwidth_gb_per_s", "copy_gb_per_s", "fp32_gflops", "fp64_gflops")
    assert_positive(found, "latency_ns", "launch_us", "round_trip_us")
    assert found["levels"] and found["scaling"] and found["operators"]
    for each in found["levels"]:
        assert_has(each, name=str)
        assert_positive(each, "bytes_touched", "gb_per_s", "latency_ns")
    for each in found["scaling"]:
        assert_positive(each, "gb_per_s", "resident_warps" if ON_GPU else "threads")
    for each in found["operators"]:
        assert_has(each, name=str, dtype=str)
        assert_positive(each, "flops_per_byte", "gflops", "share_of_roof")
    for each in (found["transfers"], found["pinned_transfers"]):
        if each is not None:
            assert_positive(each, "to_device_gb_per_s", "to_host_gb_per_s")
