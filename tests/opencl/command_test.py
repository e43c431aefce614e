"""bkma-opencl, its compiler and its cache, with no GPU. ctest names the programs."""

import os
import re
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

from builtin_calls import declarations, source_calling

COMMAND = Path(os.environ["BKMA_OPENCL"])
ROOT = Path(__file__).parents[2]
SIMPLE = "kernel void k(global float* a) {\n  a[0] = sin(a[1]);\n}\n"
LIST_PLATFORMS = """
import ctypes
loader, platforms, count = ctypes.CDLL("libOpenCL.so.1"), (ctypes.c_void_p * 8)(), ctypes.c_uint()
loader.clGetPlatformIDs(8, platforms, ctypes.byref(count))
for platform in platforms[: count.value]:
    name = ctypes.create_string_buffer(99)
    loader.clGetPlatformInfo(ctypes.c_void_p(platform), 0x902, ctypes.c_size_t(99), name, None)
    print(name.value.decode())
"""


class CommandTest(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.cache = self.folder / "cache"
        self.output = self.folder / "out.ptx"
        self.environment = os.environ | {
            "BKMA_OPENCL_CACHE": str(self.cache),
            "LD_LIBRARY_PATH": os.environ["FAKE_CUDA"],
        }

    def call(self, *words, **variables):
        environment = self.environment | variables
        return subprocess.run(words, env=environment, capture_output=True, text=True, check=False)

    def file_with(self, text, name="in.cl"):
        (self.folder / name).write_bytes(text.encode())
        return self.folder / name

    def ptx_of(self, source, *flags, **variables):
        done = self.call(COMMAND, "compile", source, "-o", self.output, *flags, **variables)
        self.assertEqual(done.returncode, 0, done.stderr[:3000])
        return self.output.read_text()

    def assert_assembles(self, source, *flags):
        ptx = self.ptx_of(source, *flags)
        done = self.call(os.environ["PTXAS"], "-O0", "-arch=sm_90", self.output, "-o", os.devnull)
        self.assertEqual(done.returncode, 0, done.stderr[:3000])
        return ptx

    def test_the_corpus_assembles(self):
        own = sorted((ROOT / "tests/opencl/kernels").glob("*.cl"))
        generated = sorted((ROOT / "apps/mem/processes").glob("*.cl"))
        self.assertTrue(own and generated)
        for source in own + generated:
            with self.subTest(source.name):
                self.assertIn(".entry", self.assert_assembles(source, "--options=-Werror"))
        for source in own:
            self.assert_assembles(source, "--options=-cl-opt-disable")

    def test_every_built_in_assembles(self):
        """Scalars and one width stand for all, unless BKMA_TEST_EVERY_WIDTH is set."""
        chosen = declarations(os.environ["CLANG"])
        if "BKMA_TEST_EVERY_WIDTH" not in os.environ:
            wider = r"(char|short|int|long|float|double|half)(2|8|16)|convert_[a-z]+\d"
            chosen = [each for each in chosen if not re.search(wider, " ".join(each))]
            chosen = [each for each in chosen if not re.match(r"[a-z]+4", each[0])]
        self.assertGreater(len(chosen), 2000)
        ptx = self.assert_assembles(self.file_with(source_calling(chosen)))
        self.assertEqual(ptx.count(".entry"), len(chosen))

    def test_each_card_gets_the_newest_target_that_it_runs(self):
        source = self.file_with(SIMPLE)
        for card, target in ((60, 60), (72, 72), (86, 86), (88, 87), (90, 90), (120, 90)):
            self.assertIn(
                f".target sm_{target}\n", self.assert_assembles(source, f"--arch=sm_{card}")
            )

    def test_lines_are_kept_however_the_file_was_saved(self):
        clean = self.ptx_of(self.file_with(SIMPLE))
        self.assertRegex(clean, r"\.loc\s+1 2 ")
        self.assertIn(f'"{self.folder}/in.cl"', clean)
        for text in (SIMPLE.replace("\n", "\r\n"), "\ufeff" + SIMPLE, SIMPLE.strip()):
            self.assertEqual(self.ptx_of(self.file_with(text)), clean)

    def test_a_failure_names_its_cause_and_writes_nothing(self):
        good, bad = self.file_with(SIMPLE), self.file_with("kernel void k() { x; }", "bad.cl")
        for words, cause in (
            ([bad, "-o", self.output], "bad.cl:1:19: error"),
            ([self.folder / "absent.cl", "-o", self.output], "does not exist"),
            ([good, "-o", self.output, "--arch=sm_52"], "older than sm_60"),
            ([good, "-o", self.output, "--arch=90"], "sm_90"),
            ([good, "-o", self.output, "--options=-O9"], "'-O9' is not an option"),
            ([good, "-o", self.folder / "absent/out.ptx"], "cannot write"),
            ([good, "-o", good], "would replace the source"),
        ):
            done = self.call(COMMAND, "compile", *words)
            self.assertNotEqual(done.returncode, 0)
            self.assertIn(cause, done.stderr)
            self.assertFalse(self.output.exists())
        self.assertEqual(good.read_text(), SIMPLE)

    def test_the_cache_is_used_and_mends_itself(self):
        source = self.file_with(SIMPLE)
        ptx = self.ptx_of(source)
        [entry] = self.cache.glob("*.bin")
        whole, written = entry.read_bytes(), entry.stat().st_ino
        self.assertEqual((self.ptx_of(source), entry.stat().st_ino), (ptx, written))
        for damaged in (b"", whole[:-9], whole.replace(b"st.global", b"st.shared")):
            entry.write_bytes(damaged)
            self.assertEqual((self.ptx_of(source), entry.read_bytes()), (ptx, whole))
        shutil.rmtree(self.cache)
        for place in ("off", str(source / "not a folder")):
            self.assertEqual(self.ptx_of(source, BKMA_OPENCL_CACHE=place), ptx)
        self.assertFalse(self.cache.exists())

    def test_the_cache_serves_every_folder(self):
        source = self.file_with(SIMPLE)
        for entering in ("cd /", "cd $0", "mkdir $0/gone && cd $0/gone && rmdir $0/gone"):
            words = [COMMAND, "compile", source, "--options=", "-o", self.output]
            done = self.call("sh", "-c", f'{entering} && "$@"', self.folder, *words)
            self.assertEqual(done.returncode, 0, done.stderr)
        self.assertEqual(len(list(self.cache.glob("*.bin"))), 1)

    def test_the_cache_sees_headers_change(self):
        source = self.file_with('#include "n.h"\nkernel void k(global int* a) { *a = N; }')
        for value in ("12345", "54321"):
            self.file_with(f"#define N {value}", "n.h")
            self.assertIn(value, self.ptx_of(source))

    def test_processes_share_the_cache(self):
        source, outputs = self.file_with(SIMPLE), [self.folder / f"{n}.ptx" for n in range(8)]
        commands = [[COMMAND, "compile", source, "-o", output] for output in outputs]
        running = [subprocess.Popen(each, env=self.environment) for each in commands]
        self.assertEqual([each.wait() for each in running], [0] * 8)
        self.assertEqual({each.read_text() for each in outputs}, {self.ptx_of(source)})
        self.assertEqual(len(list(self.cache.glob("*.bin*"))), 1)

    def test_run_gives_a_program_this_platform_alone(self):
        def run(*words):
            return self.call(COMMAND, "run", *words, FAKE_CUDA_CARDS="90")

        self.assertEqual(run("--", sys.executable, "-c", LIST_PLATFORMS).stdout, "bkma CUDA\n")
        self.assertEqual(
            run("printf", "%s|", "a b", "[c,d]", "--", "-h").stdout, "a b|[c,d]|--|-h|"
        )
        self.assertEqual(run("--", "sh", "-c", "exit 7").returncode, 7)
        self.assertEqual(run("--", "no-such-program").returncode, 127)
        self.assertIn("name a program", run("--").stderr)

    def test_with_no_card_other_platforms_are_as_they_were(self):
        vendors = self.folder / "vendors"
        vendors.mkdir()
        shutil.copy("/etc/OpenCL/vendors/pocl.icd", vendors)

        def platforms(cards):
            variables = {"OCL_ICD_VENDORS": str(vendors), "FAKE_CUDA_CARDS": cards}
            return sorted(
                self.call(sys.executable, "-c", LIST_PLATFORMS, **variables).stdout.splitlines()
            )

        others = platforms("")
        self.assertTrue(others)
        [driver] = COMMAND.parents[1].glob("**/libbkma-opencl.so")
        (vendors / "bkma.icd").write_text(f"{driver}\n")
        self.assertEqual(platforms("90"), [*others, "bkma CUDA"])
        for cards in ("", "52"):
            self.assertEqual(platforms(cards), others)
            refused = self.call(COMMAND, "run", "true", FAKE_CUDA_CARDS=cards)
            self.assertIn("no CUDA device", refused.stderr)


if __name__ == "__main__":
    unittest.main()
