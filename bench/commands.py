"""Runs each subcommand on a job, and on one ten times its size, to show how its time and memory grow."""

import tempfile
import time
from collections.abc import Mapping, Sequence
from pathlib import Path

from results import Report, format_bytes, format_markdown, format_time
from table import Program
from workspace import Workspace, capture

TITLE = "Subcommands on a job and on one ten times its size"
GROWTH = 10
PROGRAMS = [
    Program(f"commands-{name}", "commands.c", ["{heddle}", "cc", "-O2", "-g", *flags])
    for name, flags in {
        "cpu": ["--offload=cpu"],
        "gpu": ["--offload=gpu"],
        "exact": ["--offload=cpu", "--check"],
    }.items()
]
# In order, as later ones read what earlier ones wrote.
COMMANDS = {
    "run": "run -- {bench}/commands-cpu {size}",
    "run --device emu": "run --device emu -- {bench}/commands-gpu {size}",
    "check": "check -- {bench}/commands-cpu {size}",
    "check, exact": "check -- {bench}/commands-exact {size}",
    "profile": "profile -- {bench}/commands-cpu {size}",
    "profile -o": "profile -o trace.json -- {bench}/commands-cpu {size}",
    "record": "record -o run.heddle -- {bench}/commands-cpu {size}",
    "inspect": "inspect run.heddle",
    "replay --verify of ten launches": "replay --verify run.heddle --launch 1-10",
    "replay of the last launch": "replay run.heddle --launch {size}",
    "diff of the last launch": "diff run.heddle --launch {size}",
    "diff of two recordings": "diff run.heddle run.heddle",
    "extract": "extract run.heddle --launch {size} -o one.heddle",
    "cc": "cc --offload=cpu -O1 -c kernels.c",
    "info": "info",
}


def cost(command: Sequence[str], folder: str, environment: Mapping[str, str], status: int) -> tuple[float, float]:
    """Nanoseconds, and the peak resident bytes of the largest process."""
    # A process inherits its parent's peak, so the parent must be a small one.
    peak = Path(folder, "peak")
    start = time.perf_counter_ns()
    capture(
        ["time", "--quiet", "--format=%M", f"--output={peak}", "env", f"--chdir={folder}", *command],
        environment,
        300,
        status,
    )
    return time.perf_counter_ns() - start, int(peak.read_text()) * 1024


def costs_at(size: int, workspace: Workspace) -> dict[str, tuple[float, float]]:
    """For `cc` the job is a file of kernels, and for `info` a machine's cores."""
    kernel = "void f{}(int* a) {{\n#pragma omp target map(a[0:9])\n++*a;\n}}\n"
    topology = {"HWLOC_SYNTHETIC": f"pack:{max(size // 100, 1)} core:16 pu:2", "OMP_PLACES": "cores"}
    with tempfile.TemporaryDirectory(dir=workspace.directory) as folder:
        Path(folder, "kernels.c").write_text("".join(map(kernel.format, range(size // 10))))
        return {
            name: cost(
                workspace.expand(["{heddle}", *words.replace("{size}", str(size)).split()]),
                folder,
                workspace.environment | (topology if name == "info" else {}),
                status=1 if name == "diff of the last launch" else 0,  # It finds a difference.
            )
            for name, words in COMMANDS.items()
        }


def measure(workspace: Workspace, quick: bool) -> Report:
    for program in PROGRAMS:
        workspace.build(program)
    size = 30 if quick else 300
    costs_at(10, workspace)  # Fills the kernel cache and the page cache.
    small, large = costs_at(size, workspace), costs_at(size * GROWTH, workspace)
    lines = [["Subcommand", "Time", "Ten times", "Growth", "Memory", "Ten times", "Growth"]]
    for name in COMMANDS:
        cells = [
            (show(before), show(after), f"{after / before:.1f}x")
            for show, before, after in zip((format_time, format_bytes), small[name], large[name], strict=True)
        ]
        lines.append([name, *cells[0], *cells[1]])
    data = {"table": "commands", "title": TITLE, "size": size, "small": small, "large": large}
    return Report(f"### {TITLE}\n\n{format_markdown(lines)}", data)
