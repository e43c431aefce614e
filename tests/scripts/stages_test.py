"""The verdicts and the summary of CI's stages."""

from stand_ins import ROOT, WithStandIns

STAGES = f"""
set -euo pipefail
source {ROOT}/scripts/stages.sh
stage_good() {{ echo "3 passed in 1s"; }}
stage_also_good() {{ true; }}
stage_bad() {{ echo "the cause"; false; echo "went on"; }}
stage_no_tool() {{ echo "skipped: there is no tool"; }}
stage_ctest() {{ echo "  7 - on_gpu (Skipped)"; }}
stage_gtest() {{ echo "[  SKIPPED ] 2 tests."; }}
stage_pytest() {{ echo "3 passed, 4 skipped in 1s"; }}
run_rounds logs "$@"
"""


class StagesTest(WithStandIns):
    def summary(self, *rounds):
        status, output = self.call("bash", "-c", STAGES, "stages", *rounds)
        self.assertNotIn("went on", output)
        lines = output.split("== summary")[1].splitlines()[1:]
        return status, {line.split()[1]: line.split()[2].rstrip(",") for line in lines}

    def test_a_stage_that_skips_anything_has_not_passed(self):
        skipped = dict.fromkeys(["no_tool", "ctest", "gtest", "pytest"], "skipped")
        self.assertEqual(
            self.summary("good", "no_tool ctest, gtest,\n pytest"),
            (0, {"good": "passed"} | skipped),
        )

    def test_a_failure_stops_the_later_stages_and_is_in_the_summary(self):
        self.assertEqual(
            self.summary("good bad also_good"),
            (1, {"good": "passed", "bad": "FAILED", "also_good": "did"}),
        )

    def test_so_does_one_in_a_chain_beside_others(self):
        status, verdicts = self.summary("good, bad", "also_good")
        self.assertEqual((status, verdicts["bad"], verdicts["also_good"]), (1, "FAILED", "did"))

    def test_the_cause_of_a_failure_follows_all_other_output(self):
        _, output = self.call("bash", "-c", STAGES, "stages", "good, bad")
        self.assertIn("== the last lines of bad\nthe cause\n== summary", output)
        self.assertNotIn("the last lines of good", output)

    def test_a_misspelt_stage_fails(self):
        self.assertEqual(self.summary("goood"), (1, {"goood": "FAILED"}))
