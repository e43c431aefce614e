"""Builds the manual as a site: python docs/site/build.py FOLDER

It gathers README.md, CONTRIBUTING.md, docs/*.md, the source files that those link to, and the
reference in FOLDER/pages, from which Sphinx makes FOLDER/html. It fails on a broken link, on a
page that the README's manual does not list, and on a public name that has no description.
"""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import c_reference
import fortran_reference

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
API = ["api/python", "api/cpp", "api/c", "api/fortran"]
LINK = re.compile(r"(?<=\]\()[^()\s#:]+(?=[)#])")
LANGUAGES = {".cpp": "cpp", ".hpp": "cpp", ".c": "c", ".h": "c", ".py": "python", ".sh": "bash"}
LANGUAGES |= {".f90": "fortran", ".inc": "fortran", ".yaml": "yaml", ".cmake": "cmake"}


class Pages:
    """Sphinx's input, which is laid out as the repository is."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.manual = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *ROOT.glob("docs/*.md")]

    def add(self, name: str, text: str) -> None:
        """Writes a page, and whatever else in the repository it links to."""
        page = self.folder / name
        page.parent.mkdir(parents=True, exist_ok=True)
        page.touch()

        def relink(link: re.Match[str]) -> str:
            target = Path(os.path.normpath(ROOT / Path(name).parent / link[0]))
            # Sphinx reports the broken ones.
            if not target.exists() or not target.is_relative_to(ROOT):
                return link[0]
            return os.path.relpath(self.folder / self.stand_in_for(target), page.parent)

        page.write_text(LINK.sub(relink, text))

    def stand_in_for(self, target: Path) -> str:
        """The file of the site that shows this file or folder of the repository."""
        name = target.relative_to(ROOT).as_posix()
        if target in self.manual:
            return "index.md" if name == "README.md" else name
        if target.suffix in (".svg", ".png", ".gz"):
            (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(target, self.folder / name)
            return name
        page = f"{name}.listing.md"
        if not (self.folder / page).exists():
            self.add(page, f"---\norphan: true\nnosearch: true\n---\n# `{name}`\n{listing(target)}")
        return page


def listing(target: Path) -> str:
    if target.is_dir():
        names = sorted(path.name for path in target.iterdir() if path.name[0] not in "._")
        return "".join(f"- [`{name}`]({target.name}/{name})\n" for name in names)
    language = LANGUAGES.get(target.suffix, "cmake" if target.stem == "CMakeLists" else "text")
    return f"```{{literalinclude}} /{target}\n:language: {language}\n```\n"


def with_links(text: str) -> str:
    """Comments name the manual's pages as plain text, such as docs/patterns.md#map."""

    def link(found: re.Match[str]) -> str:
        page = f"[](../{found[1]})"
        return f'"[](../{found[0]})" in {page}' if found[2] else page

    return re.sub(r"(?<![/\w])(docs/[\w-]+\.md)(#[\w-]+)?", link, text)


def navigation(readme: str) -> dict[str, list[str]]:
    """The README's groups of pages, by their headings. A page is in the first that names it."""
    manual = readme.split("\n## Manual\n")[1].split("\n## ")[0]
    groups = {"Overview": ["self"], "API reference": API}
    for part in f"Overview\n{manual}".split("\n### "):
        for page in re.findall(r"\]\(([\w/-]+)\.md[)#]", part):
            if not any(page in pages for pages in groups.values()):
                groups.setdefault(part.partition("\n")[0], []).append(page)
    return groups


def contents(caption: str, pages: list[str]) -> str:
    return "\n".join(["", "```{toctree}", ":hidden:", f":caption: {caption}", *pages, "```", ""])


def main(folder: Path) -> int:
    for stale in ("pages", "html", "xml"):
        shutil.rmtree(folder / stale, ignore_errors=True)
    pages = Pages(folder / "pages")
    undocumented: list[str] = []
    reference = c_reference.pages(ROOT, folder, undocumented)
    reference["fortran"] = fortran_reference.page(ROOT, undocumented)
    for name, text in reference.items():
        pages.add(f"api/{name}.md", with_links(text))
    shutil.copy(HERE / "python.rst", pages.folder / "api")

    for page in pages.manual:
        text = page.read_text()
        if page.name == "README.md":
            text += "".join(contents(*group) for group in navigation(text).items())
        pages.add(pages.stand_in_for(page), text)

    sphinx = [sys.executable, "-m", "sphinx", "--quiet", "--fail-on-warning", "--fresh-env"]
    places = ["-c", HERE, "-d", folder / "doctrees", pages.folder, folder / "html"]
    status = subprocess.run([*sphinx, *map(str, places)]).returncode
    for name in undocumented:
        print(f"{name} is public, but has no doc comment", file=sys.stderr)
    return 1 if undocumented else status


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]).resolve()))
