"""Builds and runs benchmark programs in a CMake build folder."""

import os
import re
import shlex
import subprocess
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from statistics import median

from table import Program, Row, Runtime

SOURCES = Path(__file__).resolve().parent
CORES = len(os.sched_getaffinity(0))
WHOLE_RUNS = 15
TIMEOUT_SECONDS = 120
# A peer that spins can take minutes over one repetition when it has more threads than cores.
CROWDED_TIMEOUT_SECONDS = 4
# The caller's settings would make the runs differ from the documented ones.
RUNTIME_SETTINGS = ("OMP_", "KMP_", "GOMP_", "LIBOMP", "LD_AUDIT")


class BenchmarkError(Exception):
    pass


def capture(
    command: Sequence[str],
    environment: Mapping[str, str] | None = None,
    timeout: float = TIMEOUT_SECONDS,
    status: int = 0,
) -> str:
    try:
        done = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=timeout)
    except (OSError, subprocess.TimeoutExpired) as error:
        raise BenchmarkError(str(error)) from error
    if done.returncode != status:
        raise BenchmarkError(f"status {done.returncode} from: {shlex.join(command)}\n{done.stderr}".rstrip())
    return done.stdout


def is_up_to_date(file: Path, cache: Path) -> bool:
    """CMake's cache names the compilers."""
    sources = (each for each in SOURCES.rglob("*") if each.suffix in (".c", ".h", ".f90", ".py"))
    return file.exists() and all(each.stat().st_mtime < file.stat().st_mtime for each in (cache, *sources))


def nanoseconds_for(command: Sequence[str], environment: Mapping[str, str]) -> float:
    """For a command that is known to end. Pipes and a time-out would add more than some whole runs take."""
    start = time.perf_counter_ns()
    _, status = os.waitpid(os.posix_spawnp(command[0], list(command), environment), 0)
    elapsed = time.perf_counter_ns() - start
    if status != 0:
        raise BenchmarkError(f"status {os.waitstatus_to_exitcode(status)} from: {shlex.join(command)}")
    return elapsed


@contextmanager
def limited_to(share: float | None, parent: Path | None) -> Iterator[list[str]]:
    """Gives a launcher that runs a command in a new cgroup below `parent`, with this share of the cores' time."""
    if share is None or parent is None:
        yield []
        return
    group = parent / f"heddle-bench-{os.getpid()}"
    group.mkdir()
    try:
        microseconds = round(share * CORES * 100_000)  # Of the default period, in both versions of cgroups.
        limit = group / "cpu.max" if (group / "cpu.max").exists() else group / "cpu.cfs_quota_us"
        limit.write_text(str(microseconds))
        yield ["sh", "-c", 'echo $$ > "$0" && exec "$@"', str(group / "cgroup.procs")]
    finally:
        group.rmdir()


class Workspace:
    def __init__(self, build: Path, peers: Path, cgroup: Path | None = None) -> None:
        self._cache = cache = build / "CMakeCache.txt"
        if not cache.exists():
            raise BenchmarkError(f"{build} is not a build folder; run ./dev build")
        compilers = re.findall(r"^HEDDLE_(\w+):FILEPATH=(.*)$", cache.read_text(), re.MULTILINE)
        self._names = {name.lower(): path for name, path in compilers}
        self._names |= {"heddle": str(build / "bin" / "heddle"), "peers": str(peers), "bench": str(build / "bench")}
        self._names["runtime"] = str(build / "lib" / "libomp-heddle.so.1")
        self.directory = build / "bench"
        self.directory.mkdir(exist_ok=True)
        self.environment = {name: value for name, value in os.environ.items() if not name.startswith(RUNTIME_SETTINGS)}
        self._cgroup = cgroup

    def expand(self, words: Sequence[str]) -> list[str]:
        return [word.format_map(self._names) for word in words]

    def _library(self, runtime: Runtime) -> str:
        library = runtime.library.format_map(self._names)
        return os.path.realpath(library) if runtime.aliases else library

    def has_compiler(self, program: Program) -> bool:
        return not self.expand(program.command)[0].endswith("NOTFOUND")

    def build(self, program: Program) -> None:
        compiler, *flags = self.expand(program.command)
        libraries = [flag for flag in flags if flag.startswith("-l")]
        options = [flag for flag in flags if flag not in libraries]
        target = self.directory / program.name
        if program.command[0] != "{heddle}" and is_up_to_date(target, self._cache):
            return
        for stale in self.directory.glob("*.mod"):  # One Fortran compiler cannot read another's.
            stale.unlink()
        for part in program.objects:
            self.build(part)
        inputs = [str(SOURCES / program.source), *(str(self.directory / part.name) for part in program.objects)]
        capture([compiler, *options, *inputs, "-o", str(target), *libraries])

    def install(self, runtime: Runtime) -> None:
        """Makes the folder of links through which programs find a peer."""
        for alias in runtime.aliases:
            if not os.path.exists(self._library(runtime)):
                raise BenchmarkError(f"there is no {self._library(runtime)}; --peers names the folder of the peers")
            link = self.directory / runtime.name / alias
            link.parent.mkdir(exist_ok=True)
            link.unlink(missing_ok=True)
            link.symlink_to(self._library(runtime))

    def sample(self, program: Program, runtime: Runtime, row: Row, threads: int, seconds: float) -> float:
        """The figure for one operation, from a fresh process that checked its result and named the right runtime."""
        environment = self.environment | dict(runtime.environment) | dict(row.environment)
        if row.quota is None:
            environment["OMP_NUM_THREADS"] = str(threads)
        if runtime.aliases:
            environment["LD_LIBRARY_PATH"] = str(self.directory / runtime.name)
        # A batch must take many times as long as the region round it, which with many threads to a core is slow.
        seconds *= row.length * max(threads / CORES / 3, 1)
        command = [*self.expand(runtime.launcher), str(self.directory / program.name), row.name]
        timeout = seconds + (CROWDED_TIMEOUT_SECONDS if threads > CORES and runtime.aliases else TIMEOUT_SECONDS)
        with limited_to(row.quota, self._cgroup) as launcher:
            output = capture([*launcher, *command, "once" if row.whole_process else str(seconds)], environment, timeout)
        report = re.search(rf"^(-?[0-9.]+) {row.unit} on (.*)$", output, re.MULTILINE)
        if report is None or self._library(runtime) not in report[2]:
            raise BenchmarkError(f"{shlex.join(command)} did not report a figure on {runtime.name}: {output.strip()}")
        if row.whole_process:
            return median(nanoseconds_for([*command, "silent"], environment) for _ in range(WHOLE_RUNS))
        return float(report[1])
