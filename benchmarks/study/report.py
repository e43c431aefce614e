"""The tables of docs/study.md."""

from statistics import median

from ..markdown import DOCS, fill_in, table
from . import charts, productivity
from .portability import PROGRAMS, best_copy, efficiencies, portability
from .results import Machines, Run, load_all

# The build whose run times each model's versions.
MODELS = {"bkma": "cuda", "cuda": "cuda", "sycl": "sycl-acpp", "openmp": "omp-clang"}
MODEL_NAMES = {"bkma": "bkma", "cuda": "CUDA", "sycl": "SYCL", "openmp": "OpenMP"}


def back_ends(name: str, runs: dict[str, Run]) -> str:
    cuda, sycl = runs["cuda"], runs["sycl-acpp"]
    offloads = [runs["omp-gcc"], runs["omp-clang"]]
    (copy_kernel,) = sycl.gb_per_s["copy-kernel"].values()

    def offload_cell(run: Run, shape: str) -> str:
        ours, plain = run.gb_per_s["advect"][shape], run.gb_per_s["second-array/advect"][shape]
        return f"**{ours / plain:.1f}** ({ours / best_copy(runs):.2f})"

    rows = [
        [
            charts.shape_label(shape),
            f"**{sycl.gb_per_s['advect'][shape] / copy_kernel:.2f}**",
            f"{sycl.gb_per_s['advect'][shape] / cuda.gb_per_s['advect'][shape]:.2f}",
            *(offload_cell(run, shape) for run in offloads),
        ]
        for shape in sycl.shapes
    ]
    header = [
        "shape",
        "SYCL: speed over a SYCL copy",
        "SYCL: speed over CUDA",
        "GCC offload: speed over a second array",
        "clang offload: speed over a second array",
    ]
    return (
        f"**{name}.** The best SYCL copy kernel reaches {copy_kernel / best_copy(runs):.2f} of "
        f"the driver's copy. Extra memory is at most "
        f"{max(run.extra_memory for run in [sycl, *offloads]):.2%}.\n\n{table(header, rows)}"
    )


def portability_table(machines: Machines) -> str:
    rows = []
    for program in PROGRAMS:
        by_shape = portability(program, machines)
        typical = [median(efficiencies(program, runs)) for runs in machines.values()]
        rows.append(
            [
                program.name,
                *(f"{efficiency:.2f}" for efficiency in typical),
                f"**{median(by_shape):.2f}**",
                f"{min(by_shape):.2f}",
            ]
        )
    heads = [f"efficiency on the {name}" for name in machines]
    return table(["program", *heads, "portability", "portability on its worst shape"], rows)


def version_shares(runs: dict[str, Run], model: str, task: str) -> list[float]:
    run = runs[MODELS[model]]
    return [share * run.copy_gb_per_s / best_copy(runs) for share in run.versions[model][task]]


def productivity_table(name: str, runs: dict[str, Run]) -> str:
    rows = []
    totals = dict.fromkeys(MODELS, 0)
    for task in productivity.TASKS:
        for model in MODELS:
            effort = productivity.measure(model, task)
            totals[model] += effort.tokens
            rows.append(
                [
                    task,
                    MODEL_NAMES[model],
                    str(effort.tokens),
                    f"{effort.halstead:,.0f}",
                    str(effort.cyclomatic),
                    str(len(effort.api_names)),
                    str(effort.hardware_parameters),
                    f"{effort.divergence:.2f}",
                    ", ".join(f"{share:.2f}" for share in version_shares(runs, model, task)),
                ]
            )
    header = ["task", "model", "tokens", "Halstead effort", "cyclomatic complexity", "API names"]
    header += ["hardware parameters", "divergence", f"share of copy on axes 0, 1, 2 ({name})"]
    ours = totals.pop("bkma")
    ratios = ", ".join(f"{ours / count:.2f} of {MODEL_NAMES[m]}'s" for m, count in totals.items())
    return f"{table(header, rows)}\n\nOver the three tasks, bkma's {ours} tokens are {ratios}."


def write_report() -> None:
    machines = load_all()
    complete = {
        name: runs
        for name, runs in machines.items()
        if runs.keys() >= {*MODELS.values(), "omp-gcc"}
    }
    page = DOCS / "study.md"
    fill_in(page, "back ends", "\n\n".join(back_ends(*each) for each in complete.items()))
    fill_in(page, "portability", portability_table(machines))
    name, runs = list(complete.items())[-1]
    fill_in(page, "productivity", productivity_table(name, runs))
    charts.draw_constructs(machines)
    charts.draw_portability(machines)
    charts.draw_productivity(
        name,
        {
            MODEL_NAMES[model]: [
                (productivity.measure(model, task).tokens, version_shares(runs, model, task))
                for task in productivity.TASKS
            ]
            for model in MODELS
        },
    )
