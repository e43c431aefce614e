"""Runs the tests that need a card, from a folder that `./run gpu-check --pack` made."""

import argparse
import importlib.util
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

# A part that has the card to itself gets at most this share of the whole time.
ALONE_SHARE = 1 / 6
# Compared with a reference on random shapes, these reach every schedule's shared memory.
SAMPLE = "*match*reference*:*pieces_combine*:*patterns_compose*"
NOT_ON_CPU = "-*/cpu"
RELEASED_FOR_PYTEST = ["python/released_package_test.py", "commands/released_bkma_test.py"]
# The closing lines of GoogleTest, pytest, unittest and the programs of tests/released.
PASSED = re.compile(
    r"^\[  PASSED  \] (\d+) test|\b(\d+) passed\b.* in \d|^Ran (\d+) test"
    r"|^0 of (\d+) checks failed",
    re.M,
)
SKIPPED = re.compile(r"^\[  SKIPPED \] (\d+) test|\b(\d+) skipped\b.* in \d|\(skipped=(\d+)", re.M)


@dataclass
class Part:
    name: str
    command: list[str]
    environment: dict[str, str] = field(default_factory=dict)
    # It measures the card, or takes much of its memory.
    alone: bool = False
    # Why it cannot run here, if it cannot.
    lacks: str = ""


@dataclass
class Outcome:
    part: str
    verdict: str
    detail: str
    seconds: float = 0


def halves(part: Part) -> list[Part]:
    return [
        Part(
            f"{part.name} {k + 1} of 2",
            part.command,
            part.environment | {"GTEST_TOTAL_SHARDS": "2", "GTEST_SHARD_INDEX": str(k)},
            lacks=part.lacks,
        )
        for k in range(2)
    ]


def compiled_parts() -> list[Part]:
    sanitizer = shutil.which("compute-sanitizer") or shutil.which(
        "compute-sanitizer", path="/usr/local/cuda/bin"
    )
    large = ["--gtest_also_run_disabled_tests", "--gtest_filter=*DISABLED_*"]
    parts = [Part("past 2^32 elements", ["bin/bkma-test-gpu", *large], alone=True)]
    for name, program in ("suite", "bin/bkma-test-gpu"), ("operators", "bin/bkma-test-operators"):
        parts += halves(Part(name, [program, f"--gtest_filter={NOT_ON_CPU}"]))
        for tool, cases in ("memcheck", "9"), ("racecheck", "4"):
            # The tests provoke errors of the CUDA API on purpose.
            options = ["--tool", tool, "--error-exitcode", "1", "--report-api-errors", "no"]
            command = [sanitizer or "", *options, program, f"--gtest_filter={SAMPLE}{NOT_ON_CPU}"]
            lacks = "" if sanitizer else "there is no compute-sanitizer"
            parts += halves(
                Part(f"{tool} of {name}", command, {"BKMA_TEST_CASES": cases}, lacks=lacks)
            )
    return parts


def command_parts(folder: Path) -> list[Part]:
    return [
        Part(
            f"bkma {topic}",
            [sys.executable, f"tests/cli/{topic}_test.py", str(folder / "bin/bkma"), "GpuTest"],
            alone=topic in ("roofline", "watch"),
        )
        for topic in ("command", "doctor", "roofline", "watch")
    ]


def released_parts(folder: Path, device: str) -> list[Part]:
    # The generated process reads its files from where it is started.
    in_place = ["env", "--chdir=tests/released/stored/process"]
    return [
        Part(program.name.removeprefix("bkma-"), [*in_place, str(program), device])
        for program in sorted(folder.glob("bin/bkma-released-*"))
    ]


def python_parts(folder: Path, device: str) -> list[Part]:
    if not any(folder.glob("python/bkma/_native*.so")):
        return [Part("pytest", [], lacks="the Python package was not packed")]
    if not importlib.util.find_spec("pytest"):
        return [Part("pytest", [], lacks=f"{sys.executable} has no pytest")]
    places = filter(None, [str(folder / "python"), os.environ.get("PYTHONPATH")])
    environment = {
        "PATH": f"{folder / 'bin'}{os.pathsep}{os.environ['PATH']}",
        "PYTHONPATH": os.pathsep.join(places),
        "RELEASED_DEVICE": device,
        "XLA_PYTHON_CLIENT_PREALLOCATE": "false",
    }
    pytest = [sys.executable, "-m", "pytest", "-q", "-rfEs", "-p", "no:cacheprovider"]
    # These cases need no card, and compile as much code again as those that do.
    pytest += ["-k", "not [cpu"]
    files = sorted(folder.glob("python/tests/test_*.py"))
    files += [folder / "tests/released" / name for name in RELEASED_FOR_PYTEST]
    return [
        Part(f"pytest {file.name}", [*pytest, str(file)], environment, file.name == "test_gpu.py")
        for file in files
    ]


def last_count(pattern: re.Pattern[str], output: str) -> int:
    counts = pattern.findall(output)
    return int("".join(counts[-1])) if counts else 0


def judge(status: int, output: str) -> tuple[str, str]:
    if status != 0:
        return "failed", f"status {status}"
    passed, skipped = last_count(PASSED, output), last_count(SKIPPED, output)
    if "(skipped=" in output:
        passed -= skipped  # unittest counts them among those that it ran.
    if skipped:
        return "skipped", f"{skipped} of {passed + skipped} tests"
    return ("passed", f"{passed} tests") if passed else ("failed", "no test ran")


def run(part: Part, folder: Path, logs: Path, deadline: float) -> Outcome:
    if part.lacks:
        return Outcome(part.name, "skipped", part.lacks)
    began = time.monotonic()
    seconds = max(deadline - began, 0.1)
    log = logs / (re.sub(r"\W+", "_", part.name) + ".log")
    with log.open("w") as output:
        # `timeout` also ends whatever the part has started.
        status = subprocess.run(
            ["timeout", "--signal=KILL", f"{seconds:.1f}", *part.command],
            cwd=folder,
            env={"OMP_WAIT_POLICY": "passive", "OMP_NUM_THREADS": "4"}
            | os.environ
            | part.environment,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=subprocess.STDOUT,
            check=False,
        ).returncode
    ended = time.monotonic()
    text = log.read_text(errors="replace")
    verdict, detail = judge(status, text)
    if status != 0 and ended >= deadline - 0.1:
        detail = "out of time"
    if verdict == "failed":
        print("\n".join([f"== {part.name} failed", *text.splitlines()[-25:]]), flush=True)
    return Outcome(part.name, verdict, detail, ended - began)


def card_of(folder: Path) -> str:
    """The back end that the packed library finds a card for. Ends the program if there is none."""
    command = [str(folder / "bin/bkma"), "plan", "--shape", "1,1,1", "--device", "gpu", "--json"]
    try:
        found = subprocess.run(command, capture_output=True, text=True, timeout=60, check=False)
    except (OSError, subprocess.TimeoutExpired) as cause:
        sys.exit(f"Nothing was checked: {cause}")
    if found.returncode != 0:
        sys.exit(f"Nothing was checked: {found.stderr.strip()}")
    return str(json.loads(found.stdout)["device"])


def main() -> int:
    parser = argparse.ArgumentParser("./run gpu-check", description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--seconds", type=float, default=460, help="for all parts together")
    parser.add_argument("--only", default="", metavar="WORDS", help="in the names of parts to run")
    parser.add_argument("--logs", type=Path, help="a folder for each part's output")
    arguments = parser.parse_args()
    deadline = time.monotonic() + arguments.seconds
    folder = arguments.folder.resolve()
    device = card_of(folder)
    parts = compiled_parts() + released_parts(folder, device)
    parts += command_parts(folder) + python_parts(folder, device)
    parts = [part for part in parts if arguments.only in part.name]
    if not parts:
        parser.error(f"no part has '{arguments.only}' in its name")
    print(f"Running {len(parts)} parts on {device}.", flush=True)
    logs = arguments.logs or Path(tempfile.mkdtemp(prefix="bkma-gpu-check-"))
    logs.mkdir(parents=True, exist_ok=True)

    outcomes = []
    for part in parts:
        if part.alone:
            own_deadline = time.monotonic() + ALONE_SHARE * arguments.seconds
            outcomes.append(run(part, folder, logs, min(deadline, own_deadline)))
    with ThreadPoolExecutor(max(4, len(os.sched_getaffinity(0)))) as pool:
        together = [part for part in parts if not part.alone]
        outcomes += pool.map(lambda part: run(part, folder, logs, deadline), together)

    print(f"== summary (each part's output is in {logs})")
    for each in outcomes:
        print(f"{each.verdict:8} {each.part:32} {each.seconds:4.0f} s  {each.detail}")
    counts = Counter(each.verdict for each in outcomes)
    print(", ".join(f"{counts[verdict]} {verdict}" for verdict in ("passed", "failed", "skipped")))
    return 1 if counts["failed"] or not counts["passed"] else 0


if __name__ == "__main__":
    sys.exit(main())
