"""Counts the cache-line transfers on the critical path of large teams, on the simulated machine in transfers/."""

from results import Report, format_markdown
from workspace import SOURCES, Workspace, capture

TITLE = "Cache-line transfers on the critical path, and in brackets the most between groups of eight cores"
ROWS = {
    "fork": "fork",
    "join": "join",
    "barrier": "barrier",
    "reduction": "reduction and join",
    "steal": "one task, from its making to its start on a thief",
    "spread": "a task that halves itself until all threads have a part",
    "one-counter": "for comparison, all threads adding to one word",
}


def measure(workspace: Workspace, quick: bool) -> Report:
    sizes = [16, 64] if quick else [16, 32, 64, 128, 256]
    build = SOURCES.parent / "build-clang"  # Only Clang can make the runtime report its accesses.
    capture(["cmake", "--build", str(build), "--target", "heddle_transfers"], timeout=1200)
    counts: dict[str, dict[int, list[float]]] = {name: {} for name in ROWS}
    for size in sizes:
        command = [str(build / "bench" / "count-transfers"), str(size)]
        for line in capture(command, workspace.environment | {"OMP_WAIT_POLICY": "active"}).splitlines():
            name, *numbers = line.split()
            counts[name][size] = [float(number) for number in numbers]
    lines = [["Threads", *map(str, sizes)]]
    lines += [[ROWS[name], *("{:.0f} ({:.0f})".format(*row[size]) for size in sizes)] for name, row in counts.items()]
    markdown = (
        f"### {TITLE}\n\nThese are counts in a simulation, not timings. No thread sleeps.\n\n{format_markdown(lines)}"
    )
    return Report(markdown, {"table": "transfers", "title": TITLE, "counts": counts})
