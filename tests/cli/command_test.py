"""The bkma command, run as a user runs it. Usage: command_test.py PATH_TO_BKMA [TEST...]."""

import random
import re
import subprocess
import unittest
from pathlib import Path

from user import BKMA, UserOfBkma, bkma

SAMPLE = Path(__file__).parents[2] / "data" / "advection.ini"
SMALL = (
    "[problem]\nn0 = 8\nn1 = 256\nn2 = 3\nmaxIter = 4\ndt = 0.002\n[optimization]\ngpu = false\n"
)


class CommandTest(UserOfBkma):
    def test_the_sample_file_is_solved_on_the_cpu(self):
        facts = self.facts("advect", SAMPLE)
        self.assertEqual((facts["device"], facts["shape"]), ("cpu", [256, 1024, 64]))
        self.assertLess(facts["mean_abs_error"], 1e-10)
        self.assertGreater(facts["mean_abs_error"], 0)
        self.assertGreater(facts["share_of_copy"], 0)
        self.assertLess(facts["scratch_bytes"], 256 * 1024 * 64 * 8 / 10)

    def test_the_error_falls_with_the_sixth_power_of_the_spacing(self):
        coarse, fine = (
            self.facts(
                "advect", self.file(SMALL.replace("0.002", str(0.7 / n))), "--shape", f"8,{n},2"
            )
            for n in (32, 64)
        )
        self.assertAlmostEqual(coarse["mean_abs_error"] / fine["mean_abs_error"], 64, delta=3)

    def test_other_domains_and_long_steps_are_solved(self):
        keys = "dt = 0.37\nminRealX = -1\nmaxRealX = 0.5\nminRealVx = 2\nmaxRealVx = 9"
        facts = self.facts(
            "advect", self.file(SMALL.replace("dt = 0.002", keys)), "--shape", "5,2000,2"
        )
        self.assertLess(facts["mean_abs_error"], 1e-12)

    def test_tuning_keys_get_a_note_and_text_names_the_device(self):
        result = bkma("advect", SAMPLE, "--shape", "4,64,2", "--steps", "1")
        self.assertRegex(result.stderr, "not needed.*kernelImpl.*pref_wg_size")
        self.assertRegex(result.stdout, r"Device: +cpu")

    def test_files_as_people_save_them_give_the_same_result(self):
        clean = self.facts("advect", self.file(SMALL))["mean_abs_error"]
        for text in (
            SMALL.replace("\n", "\r\n"),
            SMALL.replace("\n", "\r"),
            "\ufeff" + SMALL,
            SMALL.upper(),
            SMALL.replace("\n", " \t\n\n  "),
            SMALL.replace("\n", " ; why\n"),
            SMALL.replace("\n", "# why\n").replace(" = ", "="),
            SMALL.replace("0.002", "+2e-3").rstrip(),
        ):
            with self.subTest(text):
                self.assertEqual(self.facts("advect", self.file(text))["mean_abs_error"], clean)

    def test_bad_files_name_the_cause(self):
        for old, new, words in (
            ("maxIter", "maxItr", "unknown key 'maxItr'"),
            ("[problem]", "[probelm]", "belongs in section [problem]"),
            ("n1 = 256", "n1 = 0", "n1 is 0"),
            ("n1 = 256", "n1 = -4", "n1 is -4"),
            ("n1 = 256", "n1 = 25.6", "n1 is '25.6'"),
            ("n1 = 256", "n1 =", "n1 is ''"),
            ("n1 = 256", "n1 = 99999999999999999999", "overflows"),
            ("n2 = 3", "n2 = 3\nn0 = 8", "n0 has more than one value"),
            ("0.002", "0,002", "dt has more than one value"),
            ("0.002", "nan", "finite"),
            ("false", "maybe", "true or false"),
            ("dt = 0.002", "minRealX = 1", "maxRealX must be greater"),
            ("0.002", "+-0.002", "dt is '+-0.002'"),
            ("dt = 0.002", "dt", "line 6 is 'dt'"),
            ("gpu", "seq_size0 = [1\ngpu", "line 8 is 'seq_size0 = [1'"),
            ("dt = 0.002", "minRealX = 1e308\nmaxRealX = 1.1e308", "overflows"),
            ("problem", "a." * 400000, "line 1 has more than 200 characters"),
            ("[problem]\n", "[a.b.c]\n[d.e.f]\n" * 60000, "more than 100 keys and sections"),
            (SMALL, "", "no keys"),
            (SMALL, "#" * 2**20 + "\n", "1 MiB"),
        ):
            with self.subTest(new[:40]):
                self.refuses(words, "advect", self.file(SMALL.replace(old, new)))
        self.refuses("UTF-8", "advect", self.file(SMALL, "utf-16"))
        self.refuses("missing.ini", "advect", "missing.ini")

    def test_a_damaged_file_is_refused_or_read_as_it_stands(self):
        dice = random.Random(1)
        strays = [*"[]=.,'\"#;-+e09 \t\r\n\xff", "", "1e308", "nan", "[problem]\n", "dt = 1\n"]
        accepted = 0
        for _ in range(150):
            text = SMALL
            for _ in range(dice.randint(1, 2)):
                at = dice.randrange(len(text))
                text = text[:at] + dice.choice(strays) + text[at + dice.choice((0, 0, 1, 4)) :]
            path = self.file(text, "latin-1")
            result = subprocess.run(
                [BKMA, "advect", path, "--shape", "2,8,1", "--steps", "1", "--device", "cpu:1"],
                capture_output=True,
                encoding="latin-1",
                timeout=60,
            )
            if result.returncode != 0:
                self.assertEqual(result.returncode, 1, text)
                self.assertRegex(result.stderr, r"\Abkma: error: .+\n\Z", text)
                continue
            accepted += 1
            given = re.search(r"(?:^|[\r\n])\s*dt\s*=([^#;\r\n]*)", text)
            dt = float(given[1].strip(" \t'\"")) if given else 0.001
            self.assertEqual(float(re.search(r"steps of (\S+)", result.stdout)[1]), dt, text)
        self.assertTrue(5 < accepted < 100, accepted)

    def test_a_full_standard_output_is_an_error(self):
        small = ["advect", "--shape", "2,8,1"]
        for arguments in (small, [*small, "--json"], ["--version"], ["plan", "--help"]):
            with self.subTest(arguments), open("/dev/full", "w") as full:
                result = subprocess.run(
                    [BKMA, *arguments], stdout=full, stderr=subprocess.PIPE, text=True
                )
                self.assertEqual(result.returncode, 1)
                self.assertRegex(result.stderr, r"\Abkma: error: cannot write to standard.*\n\Z")

    def test_bad_arguments_name_the_cause(self):
        for command in ("advect", "plan"):
            self.refuses("three sizes", command, "--shape", "4,4")
            self.refuses("n1 is 0", command, "--shape", "4,0,4")
            self.refuses("overflows", command, "--shape", "4294967296,4294967296,4")
            self.refuses("bytes of memory", command, "--shape", "100000,100000,1000")
        self.refuses("--steps is 0", "advect", "--steps", "0")
        self.refuses("unknown device", "advect", "--device", "tpu")
        self.refuses("'nothing'; try advect, conv1d", "bench", "--filter", "nothing")

    def test_an_absent_gpu_is_an_error(self):
        hidden = {"CUDA_VISIBLE_DEVICES": "", "HIP_VISIBLE_DEVICES": "-1"}
        self.refuses("CUDA", "advect", "--device", "cuda", **hidden)
        for name, title in (("hip", "HIP"), ("sycl", "SYCL"), ("omp", "OpenMP")):
            self.refuses(title, "advect", "--device", f"{name}:999")
        result = bkma("advect", self.file(SMALL.replace("false", "true")), **hidden)
        self.assertNotEqual(result.returncode, 0)
        self.assertRegex(result.stderr, "no .*(back end is built|device is available)")

    def test_every_subcommand_has_help_and_a_version(self):
        for command in ([], ["advect"], ["plan"], ["bench"], ["doctor"], ["watch"], ["roofline"]):
            self.assertIn("--version", bkma(*command, "--help").stdout)
            self.assertRegex(bkma(*command, "--version").stdout, r"^bkma \d+\.\d+\.\d+")

    def test_plan_explains_itself(self):
        text = bkma("plan", "--shape", "4,100000,8", "--device", "cpu").stdout
        self.assertRegex(
            text, r"(?s)Device.*Schedule: +streamed, because.*Tile.*Scratch.*Occupancy.*Bound by"
        )
        unbounded = self.facts("plan", "--shape", "4,1000000,8", "--max-shift", "any")
        self.assertEqual(unbounded["schedule"], "spilled")
        below_ridge = unbounded["flops_per_byte"] < unbounded["ridge_flops_per_byte"]
        self.assertEqual(unbounded["bound_by"], "memory" if below_ridge else "arithmetic")

    def test_bench_puts_the_baselines_beside_ours(self):
        rows = self.facts("bench", "--device", "cpu", "--filter", "advect 32768x1024x1")["rows"]
        names = [row["name"].split()[0] for row in rows]
        self.assertEqual(names, ["advect", "second-array/advect", "group-per-line/advect"])
        self.assertEqual((rows[0]["shape"], rows[0]["dtype"]), ([32768, 1024, 1], "float64"))
        self.assertEqual(rows[1]["scratch_bytes"], 2**28)
        self.assertTrue(all(row["share_of_copy"] > 0 for row in rows))


class GpuTest(UserOfBkma):
    def test_the_sample_file_is_solved_on_the_gpu(self):
        self.need_gpu()
        facts = self.facts(
            "advect", self.file(SAMPLE.read_text().replace("gpu = false", "gpu = true"))
        )
        self.assertIn(facts["device"], ("cuda", "hip", "sycl", "omp"))
        self.assertLess(facts["mean_abs_error"], 1e-10)

    def test_plan_agrees_with_the_driver_on_occupancy(self):
        self.need_gpu("cuda")
        limits = set()
        for shape in (
            "16384,16384,1",
            "131072,16,128",
            "262144,1024,1",
            "128,16384,128",
            "645,645,645",
            "1000,16,1",
        ):
            for most in ("4", "any"):
                plan = self.facts("plan", "--shape", shape, "--max-shift", most)
                self.assertEqual(plan["resident_groups"], plan["driver_resident_groups"], plan)
                limits.add(plan["occupancy_limit"])
        self.assertLessEqual({"registers", "on_chip_memory"}, limits)


if __name__ == "__main__":
    unittest.main()
