"""The reference for Fortran, from the module's `!>` comments.

Doxygen loses all but the first of the procedures that one statement binds to a type, so this reads
the statements itself. It counts on the module's layout: two spaces for each level.
"""

import re
from dataclasses import dataclass, field
from pathlib import Path

INTRODUCTION = """# Fortran API

Write `use bkma`, and link `bkma-fortran`. docs/c-and-fortran.md has an example.

An argument of `type(*)` with the shape `(..)` is a number, an array or any section of one, with up
to 8 dimensions. It is `real` or `complex`, of the kind `real64` or `real32`.

Each subroutine that can fail ends in the optional arguments `stat` and `errmsg`, as `allocate`
does. `stat` is an integer, which gets `bkma_ok` or the kind of the failure, and `errmsg` is a
string, which gets its message. Without `stat`, a failure stops the program.
"""
PROCEDURE = re.compile(r"(?:(.*) )?(subroutine|function) (\w+)\((.*?)\)")
TYPE = re.compile(r"type(?:,.*)? :: (\w+)$")


@dataclass
class Statement:
    text: str
    comment: str
    # The declarations of a type or a procedure.
    inside: list["Statement"] = field(default_factory=list)


def names_in(text: str) -> list[str]:
    """What a declaration lists, without shapes or values."""
    listed = re.sub(r"\(.*?\)| = [^,]*", "", text.partition("::")[2])
    return [name.strip() for name in listed.split(",")]


def read(folder: Path) -> list[Statement]:
    """The statements that are indented once, each with the declarations that it holds."""
    files = [folder / "bkma.f90", *sorted(folder.glob("*.inc")), folder / "c_interface.f90"]
    text = re.sub(r"&\n\s*", "", "".join(file.read_text() for file in files))
    found: list[Statement] = []
    for comment, indent, code in re.findall(r"^((?: *!>.*\n)*)( +)([a-z].*)", text, re.M):
        statement = Statement(code, re.sub(r"^ *!> ?", "", comment, flags=re.M))
        if len(indent) == 2 and code != "contains":
            found.append(statement)
        elif len(indent) == 4 and "::" in code:
            found[-1].inside.append(statement)
    return found


def page(root: Path, undocumented: list[str]) -> str:
    """Public names that have no comment are added to `undocumented`."""
    statements = read(root / "bindings/fortran")
    procedures = {m[3]: (m, each) for each in statements if (m := PROCEDURE.match(each.text))}
    types = {m[1]: each for each in statements if (m := TYPE.match(each.text))}

    def entry(signature: str, comment: str, body: str = "") -> str:
        if not comment:
            undocumented.append(f"bindings/fortran: {signature}")
        return f"````{{fortran}} {signature}\n\n{comment}\n{body}````\n"

    def procedure(name: str, implementation: str) -> str:
        head, statement = procedures[implementation]
        arguments = ", ".join(each for each in head[4].split(", ") if each != "self")
        shown = [
            each.text
            for each in statement.inside
            if set(names_in(each.text)) & {*arguments.split(", "), implementation}
            and not each.text.endswith((":: stat", ":: errmsg"))
        ] + ([f"{head[1]} :: {name}"] if head[1] else [])
        body = "\n".join(["```fortran", *shown, "```\n"]) if shown else ""
        return entry(f"{head[2]} {name}({arguments})", statement.comment, body)

    def variables(start: str, statement: Statement) -> str:
        """The names of one statement stand together, above its comment."""
        *before, last = [start + name for name in names_in(statement.text)]
        bare = "".join(f"```{{fortran}} {each}\n```\n" for each in before)
        return bare + entry(last, statement.comment)

    def derived_type(name: str) -> str:
        text = f"\n## {name}\n\n{entry(f'type {name}', types[name].comment)}"
        for each in types[name].inside:
            kind = each.text.partition(" ::")[0]
            if kind == "procedure":
                for member in names_in(each.text):
                    own, _, implementation = member.partition(" => ")
                    text += procedure(f"{name}%{own}", implementation or own)
            elif "private" not in kind:
                text += variables(f"{kind} :: {name}%", each)
        return text

    sections, constants = "", "\n## Constants\n\n"
    # The main types come first.
    for statement in sorted(statements, key=lambda each: each.text.startswith("public")):
        if not re.match(r"[^!:]*\bpublic\b", statement.text):
            continue
        kind = statement.text.partition(", public")[0]
        if "parameter" in kind:
            constants += variables(f"{kind} :: ", statement)
            continue
        for name in names_in(statement.text):
            if name in types:
                sections += derived_type(name)
            elif name in procedures:
                sections += f"\n## {name}\n\n{procedure(name, name)}"
            else:
                undocumented.append(f"bindings/fortran: {name}")
    return INTRODUCTION + sections + constants
