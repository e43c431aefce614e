"""bkma watch, as a user runs it. Usage: watch_test.py PATH_TO_BKMA [TEST...]."""

import json
import resource
import shutil
import signal
import subprocess
import sys
import unittest

from user import BKMA, UserOfBkma, bkma


def watch(*program, flags=(), **environment):
    result = bkma("watch", "--json", *flags, "--", *program, **environment)
    return result, json.loads(result.stderr.splitlines()[-1])


def with_records(lines, **options):
    """Stands in for the library that CUDA would load."""
    return watch("sh", "-c", 'printf "$0" >> "$BKMA_WATCH_LOG"', lines, **options)


class WatchTest(UserOfBkma):
    def test_arguments_streams_and_status_pass_through(self):
        words = ["", "a b", "[1,2]", "$HOME", "; true", "--", "--json", "--help", "'\"", "é\n"]
        script = "import sys; print([sys.argv[1:], input()]); sys.stderr.write('own'); sys.exit(7)"
        result, report = watch(sys.executable, "-c", script, *words, typed="typed")
        self.assertEqual(result.stdout, f"{[words, 'typed']}\n")
        self.assertTrue(result.stderr.startswith("own\n"))
        self.assertEqual((result.returncode, report["exit_status"]), (7, 7))
        self.assertEqual(bkma("watch", "echo", "--json").stdout, "--json\n")

    def test_signals_pass_both_ways(self):
        self.assertEqual(watch("sh", "-c", "kill -KILL $$")[0].returncode, 137)
        self.assertEqual(watch("sh", "-c", "kill -INT $$")[0].returncode, -signal.SIGINT)
        script = "trap 'exit 5' TERM; echo ready; while :; do sleep 0.05; done"
        with subprocess.Popen([BKMA, "watch", "sh", "-c", script], stdout=subprocess.PIPE) as child:
            child.stdout.readline()
            child.send_signal(signal.SIGTERM)
        self.assertEqual(child.returncode, 5)

    def test_a_full_disk_is_never_taken_for_an_idle_program(self):
        result = subprocess.run(
            [BKMA, "watch", "--json", "true"],
            capture_output=True,
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096)),
        )
        report = json.loads(result.stderr)
        self.assertEqual(report["verdict"], "cannot_observe")
        self.assertIn("temporary folder is full", report["blind_spots"][0])
        with open("/dev/full", "w") as full:
            self.assertEqual(subprocess.run([BKMA, "watch", "true"], stderr=full).returncode, 1)

    def test_a_program_that_cannot_start_is_named(self):
        for program, status in (("no-such-program", 127), (self.file("text"), 126)):
            self.refuses(f"cannot run '{program}'", "watch", "--", program)
            self.assertEqual(bkma("watch", "--", program).returncode, status)
        self.refuses("name a program", "watch", "--")

    def test_require_gpu_fails_unless_a_kernel_ran(self):
        required = {"flags": ["--require-gpu"]}
        result, report = watch("true", **required)
        self.assertEqual((result.returncode, report["verdict"]), (1, "no_kernel_ran"))
        self.assertEqual(watch("true")[0].returncode, 0)
        self.assertEqual(watch("sh", "-c", "exit 9", **required)[0].returncode, 9)
        self.assertEqual(with_records("kernel 1 9 0 k\n", **required)[0].returncode, 0)

    def test_each_kind_of_program_has_its_verdict(self):
        for lines, verdict in (
            ("transfer 2 900 64 to_device\n", "no_kernel_ran"),
            ("kernel 1 800 0 k\ntransfer 2 900 64 to_host\n", "transfers_dominate"),
            ("kernel 1 800 0 k\ntransfer 2 900 64 within_device\n", "gpu_busy"),
            ("kernel 99 800 800 k\nkernel 1 700 0 long\n", "launches_too_small"),
            ("kernel 99 800 800 k\nkernel 1 900 0 long\n", "gpu_busy"),
            ("started\nfinished\n", "no_kernel_ran"),
            ("started\n", "cannot_observe"),
            ("blind no CUPTI\n", "cannot_observe"),
        ):
            self.assertEqual(with_records(lines)[1]["verdict"], verdict, lines)

    def test_kernels_are_added_up_under_their_own_names(self):
        _, report = with_records(
            "kernel 1 5 0 f\nkernel 1 4 0 _Z1gv$0\n"
            "kernel 2 1000 0 _Z4stepPd\nkernel 3 500 0 _Z4stepPd\n"
        )
        self.assertEqual(
            [(k["name"], k["count"]) for k in report["kernels"]],
            [("step(double*)", 5), ("f", 1), ("g()$0", 1)],
        )
        self.assertAlmostEqual(report["kernels"][0]["seconds"] * 1e9, 1500)

    def test_what_cannot_be_seen_is_never_called_idle(self):
        folder = self.folder()
        for name, flags in (("libOpenCL.so.1", ["-shared"]), ("static", ["-static"])):
            subprocess.run(
                ["c++", *flags, "-x", "c++", "-", "-o", folder / name],
                input=b"int main() {}",
                check=True,
            )
        shutil.copy(folder / "libOpenCL.so.1", folder / "libamdhip64.so.5")
        load = [sys.executable, "-c", "import ctypes, sys; ctypes.CDLL(sys.argv[1])"]
        for program, words in (
            ([*load, folder / "libOpenCL.so.1"], "OpenCL"),
            (["env", *load, folder / "libamdhip64.so.5"], "HIP"),
            ([folder / "static"], "statically"),
            (["sh", "-c", f"{folder}/static; true"], "static' could not be entered"),
            (["env", "-i", "true"], "'true' could not be entered"),
            (
                [
                    sys.executable,
                    "-c",
                    "import os; os.waitpid(os.posix_spawnp('true', ['a'], {}), 0)",
                ],
                "'true'",
            ),
            (["sh", "-c", "sleep 2 >&- 2>&- & sleep 0.5"], "left processes running"),
            ([BKMA, "watch", *load, folder / "libOpenCL.so.1"], "OpenCL"),
        ):
            _, report = watch(*program)
            self.assertEqual(report["verdict"], "cannot_observe")
            self.assertIn(words, " ".join(report["blind_spots"]))
        bridged = [
            "env",
            "OCL_ICD_VENDORS=/lib/libbkma-opencl.so",
            *load,
            folder / "libOpenCL.so.1",
        ]
        self.assertEqual(watch(*bridged)[1]["verdict"], "no_kernel_ran")

    def test_programs_that_start_others_are_followed(self):
        script = "import subprocess; subprocess.run(['sh', '-c', 'env true; absent; ls | cat'])"
        self.assertEqual(watch(sys.executable, "-c", script)[1]["verdict"], "no_kernel_ran")

    def test_cuda_without_cupti_cannot_be_observed(self):
        folder = self.folder()
        subprocess.run(
            ["c++", "-shared", "-x", "c++", "/dev/null", "-o", folder / "libcuda.so.1"], check=True
        )
        (folder / "libcupti.so").write_text("damaged")
        start_cuda = """
import ctypes, os
ctypes.CDLL("libcuda.so.1")
if injection := os.environ.get("CUDA_INJECTION64_PATH"):
    ctypes.CDLL(injection).InitializeInjection()
"""
        _, report = watch(sys.executable, "-c", start_cuda, LD_LIBRARY_PATH=str(folder))
        self.assertEqual(report["verdict"], "cannot_observe")
        self.assertIn("libcupti-dev", report["blind_spots"][0])


class GpuTest(UserOfBkma):
    def test_every_launch_of_a_real_program_is_counted(self):
        self.need_gpu("cuda")
        for shape, verdict in (("256,1024,256", "gpu_busy"), ("4,64,4", "launches_too_small")):
            _, report = watch(BKMA, "advect", "--shape", shape, "--steps", 300)
            self.assertEqual((report["verdict"], report["blind_spots"]), (verdict, []))
            self.assertEqual(report["kernels"][0]["count"], 300)


if __name__ == "__main__":
    unittest.main()
