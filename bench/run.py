#!/usr/bin/env python3
"""Runs the same binaries on Heddle and on its peers, and prints Markdown. docs/performance.md gives the method."""

import argparse
import importlib
import json
import platform
import re
import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import commands
import count_transfers
from results import Measurement, Report, TableResult
from table import HEDDLE, Program, Runtime, Table
from workspace import CORES, SOURCES, BenchmarkError, Workspace

# Tables that compare Heddle with itself at two or more sizes.
OTHER_TABLES = {"commands": commands.measure, "transfers": count_transfers.measure}


@dataclass(frozen=True)
class Job:
    """One cell of a table."""

    measurement: Measurement
    program: Program
    runtime: Runtime


def load_tables() -> list[Table]:
    return [importlib.import_module(f"tables.{file.stem}").TABLE for file in sorted(SOURCES.glob("tables/*.py"))]


def parse_options(tables: Sequence[Table]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)

    def add_filter(option: str, names: Iterable[str]) -> None:
        known = list(dict.fromkeys(names))

        def parse(text: str) -> list[str]:
            chosen = [name.strip().lower() for name in text.split(",") if name.strip()]
            if unknown := [name for name in chosen if name not in known]:
                raise argparse.ArgumentTypeError(f"'{unknown[0]}' is not one of: {', '.join(known)}")
            return chosen

        parser.add_argument(option, type=parse, action="extend", metavar="A,B", help=f"only these: {', '.join(known)}")

    contests = [contest for table in tables for contest in table.contests]
    add_filter("--tables", (*(table.name for table in tables), *OTHER_TABLES))
    add_filter("--rows", (row.name for table in tables for row in (*table.rows, *table.floors)))
    add_filter("--compilers", (contest.compiler for contest in contests))
    add_filter("--runtimes", (runtime.name for contest in contests for runtime in (contest.heddle, *contest.peers)))
    parser.add_argument("--quick", action="store_true", help="3 rounds of 0.02 seconds, at one thread a core")
    parser.add_argument("--rounds", type=int, help="samples behind each median (9)")
    parser.add_argument("--seconds", type=float, help="the length of a sample (0.1)")
    parser.add_argument(
        "--threads",
        type=lambda text: [int(word) for word in text.split(",")],
        metavar="A,B",
        help="the sizes of a team; times and goals are for the first (one thread a core, then 1, 2, 8 and 64)",
    )
    parser.add_argument("--cgroup", type=Path, metavar="DIR", help="where rows with a quota may make their cgroups")
    parser.add_argument("--json", type=Path, metavar="FILE", help="also write every sample here")
    parser.add_argument("--build", type=Path, metavar="DIR", default=SOURCES.parent / "build", help="Heddle's build")
    parser.add_argument(
        "--peers",
        type=Path,
        metavar="DIR",
        default=SOURCES.parent / ".cache" / "peers" / "lib",
        help="the folder with libomp.so and libgomp.so (conda-forge's, which ./dev bench installs)",
    )
    options = parser.parse_args()
    for name, quick, full in (("rounds", 3, 9), ("seconds", 0.02, 0.1)):
        if getattr(options, name) is None:
            setattr(options, name, quick if options.quick else full)
        elif not getattr(options, name) > 0:
            parser.error(f"--{name} must be above zero")
    options.threads = list(dict.fromkeys(options.threads or ([CORES] if options.quick else [CORES, 1, 2, 8, 64])))
    if min(options.threads) < 1:
        parser.error("--threads must be above zero")
    return options


def is_chosen(name: str, chosen: Sequence[str] | None) -> bool:
    return chosen is None or name in chosen


def plan(table: Table, options: argparse.Namespace, workspace: Workspace) -> tuple[TableResult, list[Job]]:
    result = TableResult(table)
    jobs: list[Job] = []
    rows = [row for row in table.rows if is_chosen(row.name, options.rows)]
    if options.cgroup is None and any(row.quota for row in rows):
        print("bench: the rows with a CPU quota need --cgroup, so they are left out", file=sys.stderr)
        rows = [row for row in rows if row.quota is None]
    for contest in table.contests:
        runtimes = [each for each in (contest.heddle, *contest.peers) if is_chosen(each.name, options.runtimes)]
        if not runtimes or not is_chosen(contest.compiler, options.compilers):
            continue
        if not workspace.has_compiler(contest.program):
            print(f"bench: {contest.compiler} is not installed, so its binaries are left out", file=sys.stderr)
            continue
        if not result.by_compiler and CORES > 1:
            result.floors = [Measurement(row, CORES) for row in table.floors if is_chosen(row.name, options.rows)]
            jobs += [Job(each, contest.program, runtimes[0]) for each in result.floors]
        sweep = [[Measurement(row, size) for row in rows] for size in options.threads[: None if table.sweeps else 1]]
        result.by_compiler[contest.compiler] = sweep
        cells = [each for measurements in sweep for each in measurements]
        jobs += [Job(each, runtime.program or contest.program, runtime) for each in cells for runtime in runtimes]
    return result, jobs


def measure(jobs: Sequence[Job], options: argparse.Namespace, workspace: Workspace) -> None:
    for program in {job.program.name: job.program for job in jobs}.values():
        workspace.build(program)
    for job in jobs:
        workspace.install(job.runtime)
        job.measurement.samples[job.runtime.name] = []
    for index in range(options.rounds if jobs else 0):
        print(f"bench: round {index + 1} of {options.rounds}", file=sys.stderr)
        # A row's runtimes run back to back, so that drift hits them alike, and none is always first.
        for job in jobs if index % 2 == 0 else reversed(jobs):
            cell, name = job.measurement, job.runtime.name
            if name in cell.failures or (cell.threads > 4 * CORES and index % 5 != 0):  # Those samples are long.
                continue
            try:
                figure = workspace.sample(job.program, job.runtime, cell.row, cell.threads, options.seconds)
                cell.samples[name].append(figure)
            except BenchmarkError as error:
                cell.failures[name] = str(error)
                print(f"bench: {cell.row.name} failed on {name}: {error}", file=sys.stderr)


def describe_run(options: argparse.Namespace) -> dict[str, object]:
    model = re.search(r"^model name\s*: (.*)$", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    return {
        "processor": model[1] if model else platform.machine(),
        "cores": CORES,
        "threads": options.threads[0],
        "rounds": options.rounds,
        "seconds": options.seconds,
    }


def main() -> int:
    tables = load_tables()
    options = parse_options(tables)
    run = describe_run(options)
    workspace = Workspace(options.build.resolve(), options.peers.resolve(), options.cgroup)
    names = options.tables or [*(table.name for table in tables if table.by_default), *OTHER_TABLES]
    plans = [plan(table, options, workspace) for table in tables if table.name in names]
    results = [result for result, jobs in plans if jobs]
    jobs = [job for _, table_jobs in plans for job in table_jobs]
    narrowed = options.tables is None and (options.rows or options.compilers or options.runtimes)
    others = [] if narrowed else [measure_other for name, measure_other in OTHER_TABLES.items() if name in names]
    if not jobs and not others:
        raise BenchmarkError("these options leave nothing to run")
    measure(jobs, options, workspace)
    reports = [Report(each.as_markdown(), each.as_json()) for each in results]
    reports += [measure_other(workspace, options.quick) for measure_other in others]

    print("{processor}, {cores} cores, {threads} threads; medians of {rounds} samples of {seconds} s.".format_map(run))
    print("A ratio is the best peer's time over Heddle's, taken in each round and then the median.")
    for markdown, _ in reports:
        print(f"\n{markdown}")
    if options.json:
        options.json.write_text(json.dumps(run | {"tables": [data for _, data in reports]}, indent=1) + "\n")
    return 1 if any(HEDDLE.name in job.measurement.failures for job in jobs) else 0


if __name__ == "__main__":
    try:
        sys.exit(main())
    except (BenchmarkError, OSError) as failure:
        sys.exit(f"bench: error: {failure}")
