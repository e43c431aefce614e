"""Measures of how much a programmer wrote, from the source of one version of a task."""

import math
import re
from collections import Counter
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path

import lizard
from lizard_languages import CLikeReader

VERSIONS = Path(__file__).parent / "versions"
TASKS = ("smooth", "advect", "solve")

# The version that a user of each model needs on an NVIDIA GPU, and on a CPU.
SOURCES_FOR_PLATFORMS = {
    "bkma": ("bkma", "bkma"),
    "cuda": ("cuda", "openmp"),
    "sycl": ("sycl", "sycl"),
    "openmp": ("openmp", "openmp"),
}

# Halstead counts these with the operators.
KEYWORDS = re.compile(
    "auto|const|constexpr|double|extern|for|if|int|return|sizeof|static_cast|throw|void"
)

# What each model adds to C++. Members count too, as only the models' own types have any here;
# CUDA's x and y do not.
API_NAME = re.compile(
    r"(?:bkma::|sycl::|\.)(?P<qualified>[a-z_]{2,})"
    r"|\b(?P<prefixed>BKMA_\w+|cuda[A-Z]\w+|omp_\w+|__\w+|(?:block|thread|grid)(?:Idx|Dim)|dim3)"
    r"|(?P<launch><<<)"
)


@dataclass(frozen=True)
class Effort:
    tokens: int
    halstead: float
    cyclomatic: int
    api_names: frozenset[str]
    hardware_parameters: int
    divergence: float


def code_of(model: str, task: str) -> str:
    """Without comments, and without the include of what every version is given."""
    text = (VERSIONS / model / f"{task}.cpp").read_text(encoding="utf-8")
    code = re.sub(r"//.*|#include .*", "", text).replace("\\\n", " ")
    if re.search(r"#\s*if", code):
        raise ValueError(f"{model}/{task}.cpp has a conditional, which divergence would not see")
    return code


def tokens_of(code: str) -> list[str]:
    # lizard would take a whole directive for one token.
    spelt_out = code.replace("#pragma", "pragma")
    return [token for token in CLikeReader.generate_tokens(spelt_out) if token.strip()]


def halstead_effort(tokens: list[str]) -> float:
    operands = Counter(t for t in tokens if re.match(r"\w", t) and not KEYWORDS.fullmatch(t))
    operators = Counter(t for t in tokens if t not in operands and t not in ")]}")
    volume = (operands.total() + operators.total()) * math.log2(len(operands) + len(operators))
    return volume * len(operators) / 2 * operands.total() / len(operands)


def api_names(code: str) -> frozenset[str]:
    names = {found[found.lastgroup or 0] for found in API_NAME.finditer(code)}
    for directive in re.findall(r"#pragma omp (.*)", code):
        names |= set(re.sub(r"\(.*?\)", " ", directive).split())
    return frozenset(names)


def divergence(model: str, task: str) -> float:
    """The mean Jaccard distance between the lines that each pair of platforms needs."""
    needed = [
        {line.strip() for line in code_of(source, task).splitlines() if line.strip()}
        for source in SOURCES_FOR_PLATFORMS[model]
    ]
    distances = [1 - len(a & b) / len(a | b) for a, b in combinations(needed, 2)]
    return sum(distances) / len(distances)


def measure(model: str, task: str) -> Effort:
    code = code_of(model, task)
    tokens = tokens_of(code)
    functions = lizard.analyze_file.analyze_source_code(f"{task}.cpp", code).function_list
    return Effort(
        tokens=len(tokens),
        halstead=halstead_effort(tokens),
        cyclomatic=sum(function.cyclomatic_complexity for function in functions),
        api_names=api_names(code),
        # Every version names its sizes at file scope, and has no other constant there.
        hardware_parameters=len(re.findall(r"^constexpr", code, re.MULTILINE)),
        divergence=divergence(model, task),
    )
