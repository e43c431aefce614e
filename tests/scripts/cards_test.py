"""What configuring makes of the machine's cards, and of having none."""

from stand_ins import ROOT, WithStandIns

KNOWN = {
    "12.0": "50 60 70 75 80 86 89 90",
    "12.4": "50 60 70 75 80 86 89 90",
    "13.0": "75 80 86 89 90 100 110 103 120 121",
}
NEEDS_CARD = "-DBKMA_CUDA_NEEDS_CARD=ON"
SCRIPT = f"""
cmake_minimum_required(VERSION 3.22)
macro(enable_language)
endmacro()
macro(find_package)
endmacro()
include({ROOT}/cmake/report.cmake)
include({ROOT}/cmake/nvidia_cards.cmake)
include({ROOT}/cmake/find_cuda.cmake)
bkma_print_report()
"""


class CardsTest(WithStandIns):
    def configure(self, release, cards, *options, variables=()):
        listing = "GPU 0: a card" if cards else "No devices were found"
        self.stand_in("nvidia-smi", f"[ $1 = -L ] && echo '{listing}' || printf '%s\\n' {cards}")
        self.stand_in(
            "nvcc",
            f'[ "$1" = --version ] && echo "release {release}," || '
            f"printf 'compute_%s\\n' {KNOWN[release]}",
        )
        (self.folder / "script.cmake").write_text(SCRIPT)
        status, output = self.call(
            "env", *variables, "cmake", "-DBKMA_CUDA=AUTO", *options, "-P", "script.cmake"
        )
        return status, " ".join(output.split())

    def test_a_card_gets_its_own_code_or_the_newest_earlier_ptx(self):
        for release, cards, chosen in (
            ("13.0", "9.0 9.0", "90"),
            ("12.4", "12.0", "90-virtual"),
            ("12.4", "8.6 10.0 12.0", "86, 90-virtual"),
            ("13.0", "10.1", "100-virtual"),
            ("13.0", "", "80"),
        ):
            self.assertRegex(self.configure(release, cards)[1], f" on .*architectures {chosen}$")

    def test_a_card_that_is_too_old_leaves_the_cpu_with_the_reason(self):
        status, output = self.configure("13.0", "7.0")
        self.assertEqual(status, 0)
        self.assertIn("off nvcc 13.0 no longer compiles for sm_70", output)

    def test_that_is_an_error_if_cuda_was_asked_for(self):
        status, output = self.configure("13.0", "7.0", "-DBKMA_CUDA=ON")
        self.assertEqual(status, 1)
        self.assertIn("no longer compiles for sm_70", output)

    def test_a_compiler_that_is_too_old_is_treated_in_the_same_way(self):
        status, output = self.configure("12.0", "8.6")
        self.assertEqual(status, 0)
        self.assertRegex(output, "off nvcc 12.0 lacks .* use CUDA 12.4 or later")
        status, output = self.configure("12.0", "8.6", "-DBKMA_CUDA=ON")
        self.assertEqual(status, 1)
        self.assertIn("use CUDA 12.4 or later", output)

    def test_the_other_cards_are_still_served(self):
        self.assertRegex(self.configure("13.0", "6.1 8.6")[1], "Warning.*sm_61.*architectures 86$")

    def test_the_users_choice_stands(self):
        _, output = self.configure("13.0", "7.0", "-DCMAKE_CUDA_ARCHITECTURES=90")
        self.assertRegex(output, " on .*architectures 90$")

    def test_cuda_can_wait_for_a_card(self):
        status, output = self.configure("13.0", "", NEEDS_CARD)
        self.assertEqual(status, 0)
        self.assertIn("off nvidia-smi finds no card", output)
        self.assertRegex(self.configure("13.0", "9.0", NEEDS_CARD)[1], " on .*architectures 90$")

    def test_it_does_not_wait_if_it_was_asked_for(self):
        for option in ("BKMA_CUDA=ON", "CMAKE_CUDA_ARCHITECTURES=90", "CMAKE_CUDA_COMPILER=nvcc"):
            self.assertIn(" on nvcc", self.configure("13.0", "", NEEDS_CARD, f"-D{option}")[1])
        _, output = self.configure("13.0", "", NEEDS_CARD, variables=["CUDAARCHS=90"])
        self.assertIn(" on nvcc", output)
