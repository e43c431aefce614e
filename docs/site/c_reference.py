"""The reference for C++ and C: Doxygen reads the headers, and its XML becomes pages for Sphinx.

A name is public unless it is private, starts with `detail`, or is a function that takes a type of
`bkma::detail`. An overload with no comment shares that of the overload before it.
"""

import re
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import groupby
from pathlib import Path
from xml.etree.ElementTree import Element, parse

# The title and the headers of each section of each page. Headers are in include/bkma.
CPP_PAGES = {
    "Queues and errors": {
        "Queues": "backend/queue backend/device core/device_limits",
        "Kokkos": "kokkos",
        "CUDA and HIP streams": "backend/cuda/queue backend/hip/queue",
        "SYCL queues and events": "backend/sycl/queue pattern/sycl_submit",
        "OpenMP offload": "backend/omp_target/gcc_region",
        "Errors": "core/error",
    },
    "Arrays and lines": {
        "Arrays": "array core/view core/dims ops/copy",
        "Lines": "core/lines",
        "Element types": "float16 core/complex",
    },
    "Patterns and operands": {
        "Patterns": "pattern/map pattern/sweep pattern/reduce pattern/for_each",
        "Boundaries": "core/boundary",
        "Operands": "pattern/operands pattern/line_sum",
        "Ready-made operators": "ops/filter ops/recurrence ops/affine ops/lagrange",
    },
    "Inside an operator": {
        "Macros and constants": "core/config",
        "What an operator is given": "core/line kernel/operand",
        "Members of a map or a sweep": "core/fading core/point_table core/lookup_table "
        "core/tap_spacing",
        "Members of a for_each": "core/line_table core/team_size kernel/team_work core/strip",
        "Mathematics": "logistic",
    },
    "Steps and plans": {
        "Steps": "pattern/step pattern/map_step pattern/sweep_step pattern/for_each_step "
        "pattern/along",
        "Plans": "pattern/plan",
        "Options and summaries": "core/plan_options core/plan_summary",
    },
    "Built-in operators": {
        "Filters, shifts, solves and scans": "ops/built_in ops/activation",
        "Splines on any grid": "ops/interpolate",
        "Coefficients": "ops/coefficients",
        "Integrals": "ops/vegas ops/vegas/state",
    },
    "Composite steps": {
        "Recipes": "pattern/recipe pattern/step_list",
        "Sizing items": "runtime/planner/items",
    },
    # A link to a function goes to its first overload, by the pages' names. So this one is last.
    "With MPI or ghost cells": {
        "Ranks and devices": "mpi/communicator mpi/transport",
        "Split arrays": "mpi/process_grid mpi/split_array mpi/block_layout",
        "Steps on split lines": "split/partial_lines split/ghost_cells",
        "Switching layouts": "mpi/distributed_array",
    },
}
CPP_INTRODUCTION = """# C++ API

Include `<bkma/bkma.hpp>`. The names for Kokkos, MPI and ghost cells need the header that their
section names. The built-in operators are steps for `bkma::run` and `bkma::make_plan`, and need the
library `bkma::bkma` to be linked; see docs/operators.md. A failure throws `bkma::error`.
docs/start-cpp.md has a first program, and the [glossary](../docs/glossary.md) defines the terms.

Names in `bkma::detail`, members that start with `detail_`, and macros that start with
`BKMA_DETAIL` may change, and are left out.
"""
C_HEADER = "bindings/c/bkma.h"
C_INTRODUCTION = f"""# C API

Include [`<bkma.h>`](../{C_HEADER}), and link `bkma-c`. A function that returns a `bkma_status`
refuses bad arguments before it writes anything. docs/c-and-fortran.md has an example.
"""
OPENS_PUBLIC_NAMES = re.compile(r"^namespace bkma(?!::detail)|^#define BKMA_(?!DETAIL)", re.M)
INTERNAL_TYPE = re.compile(r"detail::[\w:]+(<.*>)?")


@dataclass
class Entry:
    file: str
    line: int
    name: str
    directive: str
    signature: str
    description: Element
    members: list["Entry"] = field(default_factory=list)


def text_of(node: Element, path: str) -> str:
    found = node.find(path)
    return "" if found is None else "".join(found.itertext()).strip()


def template_of(node: Element) -> str:
    """Without the parameter that only bkma sets, and with no constraint but a simple one."""
    parameters = []
    for each in node.findall("templateparamlist/param"):
        declared = f"{text_of(each, 'type')} {text_of(each, 'declname')}"
        default = text_of(each, "defval")
        if "Toolchain" not in declared:
            parameters.append(INTERNAL_TYPE.sub("class", declared) + (default and f" = {default}"))
    condition = text_of(node, "requiresclause").replace("detail::", "")
    condition = f"requires {condition} " if re.fullmatch(r"\w+<.*>", condition) else ""
    return f"template <{', '.join(parameters)}> {condition}" if parameters else ""


def entry_of(node: Element, name: str, directive: str, signature: str) -> Entry:
    location = node.find("location")
    place = {} if location is None else location.attrib
    description = Element("description")
    description.extend(
        [*node.findall("briefdescription/*"), *node.findall("detaileddescription/*")]
    )
    signature = " ".join(INTERNAL_TYPE.sub("unspecified", signature).split())
    line = int(place.get("line", 0))
    return Entry(place.get("file", ""), line, name, directive, signature, description)


def member_of(node: Element, scope: str, domain: str) -> Entry | None:
    kind, own = node.attrib["kind"], text_of(node, "name")
    name, declared = scope + own, text_of(node, "type")
    arguments, value = text_of(node, "argsstring"), text_of(node, "initializer")
    if node.get("prot") != "public" or own.startswith(("detail", "BKMA_DETAIL")):
        return None
    if kind == "define":
        return entry_of(node, own, "c:macro", own) if own != "BKMA_H" else None
    if kind == "enum":
        scoped = domain == "cpp" and node.get("strong") == "yes"
        entry = entry_of(node, name, "cpp:enum-class" if scoped else f"{domain}:enum", name)
        for each in node.findall("enumvalue"):
            label = text_of(each, "name")
            entry.members.append(entry_of(each, label, f"{domain}:enumerator", label))
        return entry
    if kind == "typedef":
        meaning = "" if domain == "c" or "detail::" in declared else f" = {declared}"
        return entry_of(node, name, f"{domain}:type", template_of(node) + name + meaning)
    marks = [mark for mark in ("static", "explicit", "constexpr") if node.get(mark) == "yes"]
    declared = declared.removeprefix("constexpr ")
    declared = " ".join([*marks, "auto" if declared.startswith("detail::") else declared])
    if kind == "variable":
        value = "" if "detail::" in value else value
        return entry_of(node, name, f"{domain}:var", f"{declared} {name}{arguments} {value}")
    is_implied = re.search(r"=\s*(default|delete)$|\) -> ", arguments) or "friend" in declared
    if is_implied or "detail::" in arguments:
        return None
    signature = f"{template_of(node)}{declared} {name}{arguments}"
    return entry_of(node, name, f"{domain}:function", signature)


def entries_of(compound: Element) -> Iterator[Entry]:
    kind = compound.attrib["kind"]
    name = text_of(compound, "compoundname").replace("::BKMA_DETAIL_ABI", "")
    is_c = compound.find(f"location[@file='{C_HEADER}']") is not None
    domain = "c" if is_c else "cpp"
    scope = f"{name}::" if kind == "namespace" else ""
    found = [member_of(each, scope, domain) for each in compound.iter("memberdef")]
    members = sorted(filter(None, found), key=lambda each: each.line)
    if kind in ("namespace", "file"):
        yield from members
    elif kind in ("class", "struct", "concept") and compound.get("prot", "public") == "public":
        base = text_of(compound, "basecompoundref")
        signature = template_of(compound) + name + (base and f" : public {base}")
        entry = entry_of(compound, name, f"{domain}:{kind}", signature)
        entry.members = members
        yield entry


def read_headers(root: Path, folder: Path) -> list[Entry]:
    headers = [h for h in root.glob("include/**/*.hpp") if OPENS_PUBLIC_NAMES.search(h.read_text())]
    inputs = " ".join([C_HEADER, *(str(each.relative_to(root)) for each in headers)])
    settings = (Path(__file__).parent / "Doxyfile").read_text()
    settings += f'INPUT = {inputs}\nOUTPUT_DIRECTORY = "{folder}"\n'
    subprocess.run(["doxygen", "-"], input=settings, text=True, cwd=root, check=True)
    # Doxygen lists a name of an inline namespace in the outer one too.
    unique = {
        (entry.file, entry.line, entry.name): entry
        for file in (folder / "xml").glob("*.xml")
        for compound in parse(file).findall("compounddef")
        for entry in entries_of(compound)
    }
    entries = list(unique.values())
    # In C, `typedef struct name {...} name` is one name.
    tags = {each.name for each in entries if each.directive in ("c:struct", "c:enum")}
    entries = [each for each in entries if each.directive != "c:type" or each.name not in tags]
    return sorted(entries, key=lambda each: each.line)


class Writer:
    def __init__(self, entries: list[Entry], undocumented: list[str]) -> None:
        self.undocumented = undocumented
        self.c_names = {each.name for each in entries if each.directive.startswith("c:")}
        self.cpp_names = {each.name for each in entries if each.directive.startswith("cpp:")}

    def code(self, text: str, entry: Entry) -> str:
        """A name is a link to its entry, unless it is that of a parameter."""
        owner = re.sub(r"^(bkma::)?(\w+)(::\w+)?$", r"bkma::\2", text)
        if re.search(rf"[ &*]{re.escape(text)}[,)]", entry.signature):
            return f"`{text}`"
        if text in self.c_names:
            return f"{{c:data}}`{text}`"
        is_known = {owner, owner.replace("::", "::mpi::")} & self.cpp_names
        return f"{{cpp:any}}`{text}`" if is_known and "cpp:" in entry.directive else f"`{text}`"

    def markdown(self, node: Element, entry: Entry) -> str:
        if node.tag == "computeroutput":
            return self.code("".join(node.itertext()), entry)
        inside = (node.text or "") + "".join(self.markdown(n, entry) + (n.tail or "") for n in node)
        if node.tag == "listitem":
            return f"\n- {' '.join(inside.split())}"
        forms = {"para": "\n\n{}", "itemizedlist": "\n{}\n", "bold": "**{}**", "emphasis": "*{}*"}
        return forms.get(node.tag, "{}").format(inside)

    def write(self, entries: list[Entry], owner: Entry | None = None) -> str:
        """Overloads that share a comment stand together, above it."""
        groups: list[list[Entry]] = []
        for _, overloads in groupby(entries, lambda each: each.name):
            for k, entry in enumerate(overloads):
                if len(entry.description) > 0 or k == 0:
                    groups.append([])
                groups[-1].append(entry)
        fence = "```" if owner else "````"
        text = ""
        for first, *others in groups:
            if len(first.description) == 0:
                file, line = (
                    first.file or (owner or first).file,
                    first.line or (owner or first).line,
                )
                self.undocumented.append(f"{file}:{line}: {first.name}")
            comment = self.markdown(first.description, first).strip()
            bodies = [""] * len(others) + [f"{comment}\n\n{self.write(first.members, first)}"]
            for entry, body in zip([first, *others], bodies, strict=True):
                # A page's table of contents has each name once, and no members.
                option = ":no-contents-entry:\n" if owner or entry is not first else ""
                text += f"{fence}{{{entry.directive}}} {entry.signature}\n{option}\n{body}{fence}\n"
        return text


def pages(root: Path, folder: Path, undocumented: list[str]) -> dict[str, str]:
    """Each page's name and text. Public names that have no comment are added to `undocumented`."""
    entries = read_headers(root, folder)
    writer = Writer(entries, undocumented)
    by_file: dict[str, list[Entry]] = {}
    for entry in entries:
        by_file.setdefault(entry.file, []).append(entry)

    made = {}
    for title, sections in CPP_PAGES.items():
        text = f"# C++: {title}\n"
        for section, names in sections.items():
            headers = [f"bkma/{name}.hpp" for name in names.split()]
            links = ", ".join(f"[`<{each}>`](../include/{each})" for each in headers)
            text += f"\n## {section}\n\nDeclared in {links}.\n\n"
            text += "".join(writer.write(by_file.pop(f"include/{each}")) for each in headers)
        made["cpp-" + title.lower().replace(" ", "-")] = text
    listed = "\n".join(made)
    made["cpp"] = f"{CPP_INTRODUCTION}\n```{{toctree}}\n:maxdepth: 2\n\n{listed}\n```\n"
    made["c"] = f"{C_INTRODUCTION}\n{writer.write(by_file.pop(C_HEADER))}"
    if by_file:
        raise SystemExit(f"Add these headers, which have public names, to CPP_PAGES: {[*by_file]}")
    return made
