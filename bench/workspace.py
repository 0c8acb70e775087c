"""Builds and runs benchmark programs in a CMake build folder."""

import os
import re
import shlex
import subprocess
import time
from collections.abc import Mapping, Sequence
from pathlib import Path

from table import Program, Row, Runtime

SOURCES = Path(__file__).resolve().parent
TIMEOUT_SECONDS = 120
# The caller's settings would make the runs differ from the documented ones.
RUNTIME_SETTINGS = ("OMP_", "KMP_", "GOMP_", "LIBOMP", "LD_AUDIT")


class BenchmarkError(Exception):
    pass


def capture(command: Sequence[str], environment: Mapping[str, str] | None = None) -> str:
    try:
        done = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=TIMEOUT_SECONDS)
    except (OSError, subprocess.TimeoutExpired) as error:
        raise BenchmarkError(str(error)) from error
    if done.returncode != 0:
        raise BenchmarkError(f"status {done.returncode} from: {shlex.join(command)}\n{done.stderr}".rstrip())
    return done.stdout


class Workspace:
    def __init__(self, build: Path, peers: Path, settings: Mapping[str, str]) -> None:
        cache = build / "CMakeCache.txt"
        if not cache.exists():
            raise BenchmarkError(f"{build} is not a build folder; run ./dev build")
        compilers = re.findall(r"^HEDDLE_(\w+):FILEPATH=(.*)$", cache.read_text(), re.MULTILINE)
        self._names = {name.lower(): path for name, path in compilers}
        self._names |= {"heddle": str(build / "bin" / "heddle"), "peers": str(peers)}
        self._directory = build / "bench"
        self._directory.mkdir(exist_ok=True)
        self._environment = {name: value for name, value in os.environ.items() if not name.startswith(RUNTIME_SETTINGS)}
        self._environment |= settings

    def _expand(self, words: Sequence[str]) -> list[str]:
        return [word.format_map(self._names) for word in words]

    def _library(self, runtime: Runtime) -> str:
        library = runtime.library.format_map(self._names)
        return os.path.realpath(library) if runtime.aliases else library

    def has_compiler(self, program: Program) -> bool:
        return not self._expand(program.command)[0].endswith("NOTFOUND")

    def build(self, program: Program) -> None:
        compiler, *flags = self._expand(program.command)
        libraries = [flag for flag in flags if flag.startswith("-l")]
        options = [flag for flag in flags if flag not in libraries]
        files = [str(SOURCES / program.source), "-o", str(self._directory / program.name)]
        capture([compiler, *options, *files, *libraries])

    def install(self, runtime: Runtime) -> None:
        """Makes the folder of links through which programs find a peer."""
        for alias in runtime.aliases:
            if not os.path.exists(self._library(runtime)):
                raise BenchmarkError(f"there is no {self._library(runtime)}; --peers names the folder of the peers")
            link = self._directory / runtime.name / alias
            link.parent.mkdir(exist_ok=True)
            link.unlink(missing_ok=True)
            link.symlink_to(self._library(runtime))

    def sample(self, program: Program, runtime: Runtime, row: Row, seconds: float) -> float:
        """Nanoseconds for one operation, from a fresh process that checked its result and named the right runtime."""
        environment = self._environment | dict(runtime.environment)
        if runtime.aliases:
            environment["LD_LIBRARY_PATH"] = str(self._directory / runtime.name)
        command = [*self._expand(runtime.launcher), str(self._directory / program.name), row.name]
        start = time.perf_counter_ns()
        output = capture([*command, "once" if row.whole_process else str(seconds)], environment)
        elapsed = time.perf_counter_ns() - start
        report = re.search(r"^([0-9.]+) ns on (.*)$", output, re.MULTILINE)
        if report is None or self._library(runtime) not in report[2]:
            raise BenchmarkError(f"{shlex.join(command)} did not report a time on {runtime.name}: {output.strip()}")
        return float(elapsed if row.whole_process else report[1])
