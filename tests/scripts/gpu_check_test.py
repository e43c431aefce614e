"""`./run gpu-check` and its pack, with stand-ins for every program that needs a card."""

import sys

from stand_ins import ROOT, WithStandIns

PASSES = "echo '[  PASSED  ] 3 tests.'"


class GpuCheckTest(WithStandIns):
    def setUp(self):
        super().setUp()
        self.stand_in("strip", "")
        self.stand_in("compute-sanitizer", 'shift 6; exec "$@"')
        self.stand_in("build/bin/bkma", """echo '{"device": "cuda"}'""")
        self.stand_in("build/bin/bkma-test-gpu", PASSES)
        self.stand_in("build/bin/bkma-test-operators", PASSES)
        for name in "back_end", "built_in", "generated_process", "patterns":
            self.stand_in(f"build/bin/bkma-released-{name}-gpu", "echo 0 of 5 checks failed on $1")
        self.assertEqual(self.pack("packed")[0], 0)
        for topic in "command", "doctor", "roofline", "watch":
            self.command_test(topic, "Ran 2 tests in 1s\n\nOK")

    def pack(self, folder):
        return self.call(sys.executable, ROOT / "scripts/gpu_pack.py", "build", folder)

    def command_test(self, topic, output):
        (self.folder / f"packed/tests/cli/{topic}_test.py").write_text(f"print({output!r})")

    def check(self, *options):
        return self.call("packed/run", "gpu-check", "packed", *options)

    def test_a_pack_runs_by_itself_and_skips_are_not_passes(self):
        self.command_test("doctor", "Ran 2 tests in 1s\n\nOK (skipped=1)")
        status, output = self.check()
        self.assertEqual(status, 0, output)
        self.assertRegex(output, "passed +racecheck of operators 2 of 2 .* 3 tests")
        self.assertRegex(output, "passed +released-patterns-gpu .* 5 tests")
        self.assertRegex(output, "skipped +bkma doctor .* 1 of 2 tests")
        self.assertRegex(output, "skipped +pytest .* was not packed")
        self.assertTrue(output.endswith("20 passed, 0 failed, 2 skipped\n"), output)

    def test_each_way_to_fail_gives_a_status(self):
        for program, body, part, words in (
            ("compute-sanitizer", f"{PASSES}; exit 1", "memcheck of suite", "status 1"),
            ("packed/bin/bkma-test-gpu", "echo '[  PASSED  ] 0 tests.'", "past", "no test ran"),
            ("packed/bin/bkma-test-gpu", f"{PASSES}; sleep 200", "past", "out of time"),
        ):
            self.stand_in(program, body)
            seconds = 3 if words == "out of time" else 400
            status, output = self.check("--only", part, "--seconds", seconds)
            self.assertEqual(status, 1)
            self.assertRegex(output, f"failed +{part}.*{words}")

    def test_nothing_but_skips_is_no_success(self):
        self.stand_in("packed/bin/bkma-test-gpu", "echo '[  SKIPPED ] 1 test, listed below:'")
        self.assertEqual(self.check("--only", "past")[0], 1)

    def test_no_card_is_a_failure(self):
        self.stand_in("packed/bin/bkma", "echo 'no CUDA device is available' >&2; exit 1")
        self.assertEqual(self.check(), (1, "Nothing was checked: no CUDA device is available\n"))
        self.stand_in("nvidia-smi", "exit 9")
        status, output = self.call("packed/run", "gpu-check")
        self.assertEqual(status, 1)
        self.assertIn("finds no card", output)

    def test_only_an_earlier_pack_is_replaced(self):
        self.assertEqual(self.pack("packed")[0], 0)
        self.assertEqual(self.pack("build")[0], 1)
        self.assertTrue((self.folder / "build/bin/bkma").exists())
