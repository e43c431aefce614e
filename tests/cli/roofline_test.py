"""bkma roofline, as a user runs it. Usage: roofline_test.py PATH_TO_BKMA [TEST...]."""

import unittest
from xml.etree import ElementTree

from user import UserOfBkma


class Measuring(UserOfBkma):
    def measure(self, device):
        picture = self.folder() / "roofline.svg"
        facts = self.facts("roofline", "--device", device, "--svg", picture)
        words = [text.text for text in ElementTree.parse(picture).iterfind(".//{*}text")]
        self.assertIn(f"Roofline of {facts['device_name']}", words)
        self.assertEqual(len(facts["operators"]), 7)
        for each in facts["operators"]:
            self.assertIn(each["name"], words)
            peak = facts[f"fp{each['dtype'][-2:]}_gflops"]
            roof = min(peak, each["flops_per_byte"] * facts["bandwidth_gb_per_s"])
            self.assertAlmostEqual(each["share_of_roof"], each["gflops"] / roof)
        self.assertEqual([facts["levels"][k]["name"] for k in (0, -1)], ["L1", "memory"])
        return facts


class RooflineTest(Measuring):
    def test_the_cpu_is_measured_and_drawn(self):
        facts = self.measure("cpu:2")
        self.assertEqual([each["threads"] for each in facts["scaling"]], [1, 2])
        self.assertIsNone(facts["transfers"])

    def test_an_unwritable_picture_is_refused(self):
        for path in (self.folder() / "absent" / "roofline.svg", self.folder()):
            self.refuses(f"cannot write '{path}'", "roofline", "--svg", path)


class GpuTest(Measuring):
    def test_the_gpu_is_measured_and_drawn(self):
        self.need_gpu()
        facts = self.measure("gpu")
        self.assertEqual([each["resident_warps"] for each in facts["scaling"][:3]], [1, 2, 4])
        self.assertGreater(facts["transfers"]["to_host_gb_per_s"], 0)


if __name__ == "__main__":
    unittest.main()
