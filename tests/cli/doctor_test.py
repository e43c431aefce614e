"""bkma doctor, on stand-ins for drivers and compilers. Usage: doctor_test.py PATH_TO_BKMA."""

import json
import os
import shlex
import shutil
import signal
import subprocess
import time
import unittest
from pathlib import Path

from user import BKMA, UserOfBkma, bkma

DRIVER = """
#include <cstdlib>
#include <cstring>
extern "C" {
int cuInit(unsigned) { return std::getenv("CUDA_VISIBLE_DEVICES") ? 100 : 0; }
int cuGetErrorName(int code, const char** name) {
  *name = code ? "CUDA_ERROR_NO_DEVICE" : "CUDA_SUCCESS";
  return 0;
}
int cuDeviceGetCount(int* count) { *count = 1; return 0; }
int cuDeviceGetAttribute(int* value, int which, int) { *value = which == 75 ? 6 : 1; return 0; }
int cuDeviceGetName(char* name, int, int) { std::strcpy(name, "Stand-in card"); return 0; }
}
"""
SLEEP = shutil.which("sleep")


def is_running(pid):
    status = Path(f"/proc/{pid}/stat")
    return status.exists() and ") Z " not in status.read_text()


class DoctorTest(UserOfBkma):
    def setUp(self):
        self.tools = self.folder()
        self.scratch = self.folder()
        subprocess.run(
            ["c++", "-shared", "-fPIC", "-x", "c++", "-", "-o", self.tools / "libcuda.so.1"],
            input=DRIVER.encode(),
            check=True,
        )
        (self.tools / "libOpenCL.so.1").write_text("hides the real one")
        self.environment = {
            "PATH": str(self.tools),
            "LD_LIBRARY_PATH": str(self.tools),
            "TMPDIR": str(self.scratch),
        }

    def tool(self, name, script):
        (self.tools / name).write_text(f"#!/bin/sh\n{script}\n")
        (self.tools / name).chmod(0o755)

    def compiler(self, name, program):
        self.tool("program", program)
        self.tool(name, f"{shutil.which('cp')} {self.tools}/program app")

    def examine(self, *arguments, **environment):
        result = bkma("doctor", "--json", *arguments, **self.environment | environment)
        report = json.loads(result.stdout)
        self.assertEqual(result.returncode, 0 if report["gpu_usable"] else 1)
        self.assertEqual(list(self.scratch.iterdir()), [])
        for each in report["toolchains"]:
            self.assertEqual(bool(each["remedy"]), each["verdict"] != "ran_on_gpu", each)
        return report | {each["name"]: each for each in report["toolchains"]}

    def test_a_card_alone_proves_nothing(self):
        report = self.examine()
        self.assertEqual(report["gpus"][0]["architecture"], "sm_61")
        self.assertFalse(report["gpu_usable"])
        self.assertEqual({each["verdict"] for each in report["toolchains"]}, {"not_installed"})

    def test_a_kernel_that_ran_on_the_card_does(self):
        self.compiler("nvcc", "echo ran on gpu Stand-in card")
        report = self.examine()
        self.assertTrue(report["gpu_usable"])
        self.assertIn("-arch=sm_61", report["nvcc"]["compile_line"])

    def test_each_failed_run_has_its_own_verdict(self):
        for program, environment, verdict, remedy in (
            ("echo ran on cpu", {}, "host_fallback", "libgomp-plugin-nvptx1"),
            ("echo ran on cpu", {"CUDA_VISIBLE_DEVICES": ""}, "device_hidden", "unset CUDA_VIS"),
            ("echo ran on cpu", {"OMP_TARGET_OFFLOAD": "Disabled"}, "device_hidden", "unset OMP"),
            ("echo driver version is insufficient; exit 1", {}, "driver_too_old", "Upgrade"),
            ("echo ran on gpu; kill -SEGV $$", {}, "run_failed", "apt install"),
            ("true", {}, "run_failed", "apt install"),
        ):
            with self.subTest(program, **environment):
                self.compiler("g++", program)
                report = self.examine(**environment)
                self.assertFalse(report["gpu_usable"])
                self.assertEqual(report["gcc-offload"]["verdict"], verdict)
                self.assertIn(remedy, report["gcc-offload"]["remedy"])

    def test_each_failed_build_has_its_own_verdict(self):
        for words, verdict in (
            (
                "ptxas fatal : Value 'sm_35' is not defined for option 'gpu-name'",
                "architecture_rejected",
            ),
            ("fatal error: could not find accel/nvptx-none/mkoffload", "no_offload_compiler"),
            (r"error: \377 is not UTF-8", "build_failed"),
        ):
            self.tool("g++", f"printf {shlex.quote(words)} >&2; exit 1")
            report = self.examine()
            self.assertEqual(report["gcc"]["verdict"], verdict)
            self.assertIn(words[-8:], report["gcc"]["detail"])
            self.assertIn(report["gcc-offload"]["compile_line"], report["gcc"]["remedy"])

    def test_a_driver_that_does_not_load_is_no_driver(self):
        (self.tools / "libcuda.so.1").write_text("damaged")
        self.tool("nvidia-smi", "echo 8.9, 535.1, Stand-in card")
        self.assertIn("libcuda1", self.examine()["driver_faults"][0]["remedy"])
        self.compiler("nvcc", "exit 1")
        self.assertEqual(self.examine()["nvcc"]["verdict"], "no_driver")

    def hanging_compiler(self):
        self.tool("hipcc", f"{SLEEP} 600 & echo $! > {self.tools}/sleeper; wait")
        return self.tools / "sleeper"

    def assert_ends(self, pid_file):
        deadline = time.monotonic() + 20
        while is_running(int(pid_file.read_text())):
            self.assertLess(time.monotonic(), deadline)

    def test_a_hanging_compiler_is_stopped_and_costs_the_others_nothing(self):
        sleeper = self.hanging_compiler()
        self.compiler("nvcc", "echo ran on gpu")
        report = self.examine("--timeout", 3)
        self.assertEqual(report["hipcc"]["verdict"], "timed_out")
        self.assertTrue(report["gpu_usable"])
        self.assert_ends(sleeper)

    def test_an_interruption_leaves_nothing_behind(self):
        sleeper = self.hanging_compiler()
        with subprocess.Popen([BKMA, "doctor"], env=os.environ | self.environment) as doctor:
            while not (sleeper.exists() and sleeper.read_text()):
                self.assertIsNone(doctor.poll())
            doctor.send_signal(signal.SIGINT)
        self.assertEqual(doctor.returncode, -signal.SIGINT)
        self.assertEqual(list(self.scratch.iterdir()), [])
        self.assert_ends(sleeper)

    def test_the_real_gcc_never_passes_with_the_cards_hidden(self):
        result = bkma("doctor", "--json", "--timeout", 100, CUDA_VISIBLE_DEVICES="")
        found = json.loads(result.stdout)["toolchains"]
        self.assertIn(
            found[0]["verdict"], ("host_fallback", "architecture_rejected", "build_failed")
        )
        self.assertIn(found[1]["verdict"], ("no_offload_compiler", "no_driver", "device_hidden"))

    def test_bad_arguments_name_the_cause(self):
        self.refuses("above 0", "doctor", "--timeout", 0)
        self.refuses("/nowhere", "doctor", TMPDIR="/nowhere")


class GpuTest(UserOfBkma):
    def test_nvcc_runs_a_kernel_unless_the_card_is_hidden(self):
        self.need_gpu("cuda")
        for environment, verdict in (
            ({}, "ran_on_gpu"),
            ({"CUDA_VISIBLE_DEVICES": ""}, "device_hidden"),
        ):
            found = json.loads(bkma("doctor", "--json", **environment).stdout)["toolchains"]
            self.assertEqual({each["name"]: each["verdict"] for each in found}["nvcc"], verdict)


if __name__ == "__main__":
    unittest.main()
