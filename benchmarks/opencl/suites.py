"""Others' test suites. Each gives every test's outcome: pass, fail, skip or crash."""

import os
import re
import shutil
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from .drivers import Command, Driver

Outcomes = dict[str, str]


def run_all(tests: dict[str, Command], judge: Callable[[str, Command], str]) -> Outcomes:
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        return dict(zip(tests, pool.map(judge, tests, tests.values()), strict=True))


def logged(
    driver: Driver, name: str, command: Command, logs: Path, folder: Path | None = None
) -> tuple[int, str]:
    done = driver.run(command, folder)
    (logs / f"{driver.name}-{name.replace('/', '-')}.txt").write_text(done.stdout)
    return done.returncode, done.stdout


def piglit(driver: Driver, root: Path, logs: Path) -> Outcomes:
    tester = root / "bin/cl-program-tester"
    tests: dict[str, Command] = {each.name: [each] for each in root.glob("bin/cl-*")}
    del tests[tester.name]
    for folder in (root / "tests/cl/program", root / "generated_tests/cl"):
        for file in [*folder.rglob("*.cl"), *folder.rglob("*.program_test")]:
            tests[str(file.relative_to(folder))] = [tester, file]

    def judge(name: str, command: Command) -> str:
        _, output = logged(driver, name, command, logs, root)
        found = re.search(r'PIGLIT: \{"result": "(\w+)"', output)
        return found[1] if found else "crash"

    return run_all(
        {n: c for n, c in sorted(tests.items()) if not re.search("image|sampler", n)}, judge
    )


def clblast(driver: Driver, logs: Path) -> Outcomes:
    one = shutil.which("clblast_test_xgemm")
    if one is None:
        raise SystemExit("CLBlast's tests are not on the PATH: install clblast-tests")

    def judge(name: str, command: Command) -> str:
        status, output = logged(driver, name, command, logs)
        passed = sum(map(int, re.findall(r"(\d+) test\(s\) passed", output)))
        return "pass" if status == 0 and passed > 0 else "fail"

    programs = sorted(Path(one).parent.glob("clblast_test_x*"))
    return run_all({each.name: [each, "-q"] for each in programs}, judge)
