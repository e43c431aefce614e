"""Packs what gpu_check.py runs into a folder that needs no build, for this Python."""

import argparse
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
RELEASED = ["back_end", "built_in", "generated_process", "patterns"]
PROGRAMS = ["bkma", "bkma-test-gpu", "bkma-test-operators"]
PROGRAMS += [f"bkma-released-{name}-gpu" for name in RELEASED]
# The tests, and the files that they read.
SOURCES = [
    "README.md",
    "data",
    "docs",
    "examples",
    "pyproject.toml",
    "python",
    "run",
    "scripts",
    "tests",
]
MARK = ".gpu-check"


def copy_stripped(binary: Path, to: Path) -> None:
    to.parent.mkdir(parents=True, exist_ok=True)
    shutil.copy(binary, to)
    subprocess.run(["strip", "--strip-unneeded", to], check=True)


def pack(build: Path, folder: Path) -> None:
    programs = [build / "bin" / name for name in PROGRAMS]
    if missing := [str(each) for each in programs if not each.is_file()]:
        sys.exit(f"Nothing was packed: build {', '.join(missing)} first.")
    if (folder / MARK).exists():
        shutil.rmtree(folder)
    elif folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        sys.exit(f"Nothing was packed: {folder} is neither an empty folder nor an earlier pack.")
    folder.mkdir(parents=True, exist_ok=True)
    (folder / MARK).touch()

    for source in (ROOT / name for name in SOURCES):
        if source.is_dir():
            leftovers = shutil.ignore_patterns("__pycache__", "*.so", folder.name)
            shutil.copytree(source, folder / source.name, ignore=leftovers)
        else:
            shutil.copy(source, folder)
    for binary in [*programs, *build.glob("lib*/**/libbkma-*.so")]:
        copy_stripped(binary, folder / binary.relative_to(build))
    extension = build / "python" / f"_native{sysconfig.get_config_var('EXT_SUFFIX')}"
    if extension.is_file():
        copy_stripped(extension, folder / "python" / "bkma" / extension.name)
        shutil.copytree(ROOT / "include", folder / "python/bkma/include", dirs_exist_ok=True)
    else:
        print(f"There is no {extension}, so the Python tests will be skipped.")

    size = sum(each.stat().st_size for each in folder.rglob("*") if each.is_file())
    print(f"Packed {size / 1e6:.0f} MB. Beside a card, run in {folder}: ./run gpu-check .")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="a build folder with a GPU back end and the tests")
    parser.add_argument("folder", type=Path)
    arguments = parser.parse_args()
    pack(arguments.build.resolve(), arguments.folder.resolve())
