#!/usr/bin/env python3
"""Makes each of Heddle's requests for memory, threads and files fail in turn, and judges how each run ends."""

import argparse
import json
import os
import random
import re
import shutil
import signal
import struct
import subprocess
import sys
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

HERE = Path(__file__).resolve().parent
HEADER = struct.Struct("QIIII")
PLACE = struct.Struct("QII240s")
PLACES = 4096
RESOURCES = ("memory", "threads", "disk", "descriptors")
ALL_BUT_MEMORY = RESOURCES[1:]
# A thread that gets no memory fails as one that is over a limit does.
CAUSES = [
    "memory|thread.*Resource temporarily unavailable",
    "Resource temporarily unavailable|out of thread-specific keys",
    "No space left|disk is full",
    "Too many open files",
]
# hwloc and libdw use some of what malloc gives them without looking.
CARELESS = re.compile(r"\w*alloc (libdw|libhwloc|\S+ hwloc\.so)")
# glibc's loader has its own words for a lack of memory. Heddle passes them on, unless the loader ends the process.
LOADER = "cannot allocate memory for thread-local data|cannot (create|open) shared object|^out of memory$"
RIGHT = re.compile("the results are right|programs agree with the model")


class Wrong(Exception):
    """What is wrong with the way that a run ended."""


@dataclass
class Run:
    status: int
    text: str
    cause: str = ""

    def says_why(self, kinds: str = "error|warning") -> bool:
        pattern = f"(heddle: ({kinds})|LLVM ERROR): .*({self.cause})|{LOADER}"
        return bool(self.cause and re.search(pattern, self.text, re.I | re.S | re.M))


@dataclass
class Scenario:
    command: list[str | Path]
    environment: dict[str, str] = field(default_factory=dict)
    is_right: Callable[[Run], bool] = lambda run: run.status == 0 and bool(RIGHT.search(run.text))
    check_files: Callable[[Run], None] = lambda run: None
    resources: tuple[str, ...] = RESOURCES


class Sweep:
    def __init__(self, build: Path, folder: Path):
        self.build, self.folder = build, folder
        self.heddle = build / "bin" / "heddle"
        self.scratch = folder / "scratch"
        self.table = folder / "table"
        self.scratch.mkdir(parents=True, exist_ok=True)

    def run(self, command, environment=None) -> Run:
        environment = os.environ | {"HEDDLE_CACHE_DIR": str(self.folder / "cache")} | (environment or {})
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True, "errors": "replace"}
        with subprocess.Popen(command, cwd=self.scratch, env=environment, start_new_session=True, **pipes) as process:
            try:
                text = process.communicate(timeout=20)[0]
            except subprocess.TimeoutExpired:
                os.killpg(process.pid, signal.SIGKILL)
                raise Wrong("it hangs") from None
        return Run(process.returncode, text)

    def built(self, name: str, source: str, *flags: str) -> Path:
        output, path = self.folder / name, HERE / "Inputs" / source
        if not output.exists() or output.stat().st_mtime < path.stat().st_mtime:
            subprocess.run(
                [self.heddle, "cc", "-O1", "-g", f"-I{HERE}/../support", path, "-o", output, *flags], check=True
            )
        return output

    def check_recording(self, run: Run, name: str = "run.heddle") -> None:
        path = self.scratch / name
        # A process that ends while it creates the file leaves it empty.
        if path.exists() and (run.status == 0 or path.stat().st_size > 0):
            replayed = self.run([self.heddle, "replay", "--verify", name])
            if replayed.status != 0 and "no launch" not in replayed.text:
                raise Wrong(f"the recording is damaged: {replayed.text}")
            if replayed.status == 0 and "cut off" not in replayed.text:
                return
        if not run.says_why():
            raise Wrong("the recording is incomplete, and nothing says why")

    def check_json(self, run: Run, name: str, must_hold: str) -> None:
        path = self.scratch / name
        text = path.read_text() if path.exists() else ""
        try:
            json.loads(text or "{}")
        except ValueError as error:
            raise Wrong(f"{name} is damaged: {error}") from None
        if must_hold not in text and not run.says_why():
            raise Wrong(f"{name} is incomplete, and nothing says why")

    def scenario(self, name: str) -> Scenario:
        heddle = self.heddle
        if name in ("clang", "gcc"):
            interpreter = self.build / "tests" / "random" / f"random-{name}"
            settings = {"OMP_CANCELLATION": "true", "OMP_MAX_TASK_PRIORITY": "3"}
            return Scenario([heddle, "run", "--", interpreter, "--programs", "12", "--no-delays"], settings)
        if name == "cuda":
            # The driver's double runs no kernel, so this program checks no result.
            program = self.built("heat", "../../record/Inputs/heat.c", "--offload=gpu")
            settings = {"HEDDLE_DEVICE": "cuda", "LD_LIBRARY_PATH": str(self.build / "tests" / "driver-double")}
            return Scenario([program, "2"], settings, is_right=lambda run: run.status == 0)
        if name == "fortran":
            # Flang's own way, which Heddle must not fall back on in silence, leaves no bitcode in the object.
            source = HERE.parent / "emu" / "reduction.f90"
            return Scenario(
                [heddle, "fc", "--offload=gpu", "-c", source, "-o", "kernels.o"],
                is_right=lambda run: run.status == 0 and b"BC\xc0\xde" in (self.scratch / "kernels.o").read_bytes(),
                resources=ALL_BUT_MEMORY,
            )
        if name in ("emu", "cache"):
            program = self.built("on-gpu", "workload.c", "--offload=gpu")
            if name == "emu":
                return Scenario([program], {"HEDDLE_DEVICE": "emu"})
            settings = {"HEDDLE_DEVICE": "emu", "HEDDLE_CACHE_DIR": str(self.scratch / "new" / "cache")}

            def check_cache(_: Run) -> None:
                if not RIGHT.search(self.run([program], settings).text):
                    raise Wrong("the next run, with the cache that this one left, fails")

            return Scenario([program], settings, check_files=check_cache, resources=ALL_BUT_MEMORY)

        program = self.built("on-cpu", "workload.c", "--offload=cpu")
        if name == "offload":
            return Scenario([program], {"OMP_PLACES": "cores", "OMP_DISPLAY_ENV": "verbose", "LIBOMPTARGET_INFO": "-1"})
        if name == "check":
            return Scenario(
                [heddle, "check", "--sarif", "log.sarif", "--", program, "overrun"],
                is_right=lambda run: run.status == 66 and "out-of-bounds" in run.text,
                check_files=lambda run: self.check_json(run, "log.sarif", "out-of-bounds"),
            )
        if name == "record":
            return Scenario([heddle, "record", "-o", "run.heddle", "--", program], check_files=self.check_recording)
        if name == "profile":
            return Scenario(
                [heddle, "profile", "-o", "trace.json", "--", program],
                check_files=lambda run: self.check_json(run, "trace.json", "kernel"),
            )
        if name == "merge":
            timelines = [self.folder / "first.json", self.folder / "second.json"]
            for timeline in timelines:
                self.run([heddle, "profile", "-o", timeline, "--", program])
            return Scenario(
                [heddle, "merge", "-o", "trace.json", *timelines],
                is_right=lambda run: run.status == 0,
                check_files=lambda run: self.check_json(run, "trace.json", "kernel"),
            )
        recording = self.folder / "whole.heddle"
        self.run([heddle, "record", "--force", "-o", recording, "--", program])
        if name in ("inspect", "diff"):
            command = [heddle, name, recording, "--launch", "1"]
            usual = self.run(command)
            return Scenario(command, is_right=lambda run: (run.status, run.text) == (usual.status, usual.text))
        if name == "replay":
            report = self.scratch / "report.json"
            return Scenario(
                ["sh", "-c", 'exec "$@" >report.json', "-", heddle, "replay", "--verify", "--json", recording],
                is_right=lambda run: run.status == 0 and "verified" in report.read_text(),
            )
        return Scenario(
            [heddle, "extract", recording, "--launch", "2", "-o", "run.heddle"],
            is_right=lambda run: run.status == 0,
            check_files=self.check_recording,
        )

    def attempt(self, scenario: Scenario, key: int = 0, call: int = 0, lasting: bool = False) -> str:
        """Gives the way that the run ended, if that is a good one."""
        shutil.rmtree(self.scratch)
        self.scratch.mkdir()
        with self.table.open("wb") as file:
            watched = sum(1 << RESOURCES.index(resource) for resource in scenario.resources)
            file.write(HEADER.pack(key, call, lasting, 0, watched))
            file.truncate(HEADER.size + PLACES * PLACE.size)
        library = self.built("failing.so", "failing.c", "-shared", "-fPIC", "-fno-openmp", "-fno-builtin")
        faults = {"LD_PRELOAD": str(library), "FAULT_TABLE": str(self.table), "FAULT_PREFIX": str(self.build)}
        run = self.run(scenario.command, scenario.environment | faults)
        with self.table.open("rb") as file:
            exhausted = HEADER.unpack(file.read(HEADER.size))[3]
        run.cause = CAUSES[exhausted - 1] if exhausted else ""
        try:
            # An error ends the program by abort, which a command may report as a shell would.
            crashed = (run.status < 0 or run.status > 128) and run.status not in (-signal.SIGABRT, 128 + signal.SIGABRT)
            if crashed or "terminate called" in run.text or ", expected " in run.text:
                raise Wrong("it crashed, or its results are wrong")
            if not scenario.is_right(run) and not (run.status != 0 and run.says_why("error")):
                raise Wrong("it has neither the right results nor an error that names the cause")
            scenario.check_files(run)
        except Wrong as wrong:
            raise Wrong(f"{wrong}\n  status {run.status}, and last words: {run.text[-400:]!r}") from None
        return "not reached" if not exhausted else "right results" if scenario.is_right(run) else "clear errors"

    def faults(self, scenario: Scenario, every_call: bool) -> list[tuple[str, int, int, bool]]:
        self.run(scenario.command, scenario.environment)  # Fills the cache.
        self.attempt(scenario)
        found = []
        for key, calls, resource, text in PLACE.iter_unpack(self.table.read_bytes()[HEADER.size :]):
            place = text.rstrip(b"\0").decode()
            if key != 0 and not CARELESS.match(place):
                chosen = range(1, calls + 1) if every_call or resource != 0 else {1, calls}
                found += [
                    (f"{RESOURCES[resource]}: {place}", key, call, lasting)
                    for call in chosen
                    for lasting in (False, True)
                ]
        return sorted(found)


def main() -> int:
    names = ["clang", "gcc", "offload", "emu", "cache", "cuda", "fortran", "check", "record", "profile"]
    names += ["merge", "inspect", "diff", "replay", "extract"]
    parser = argparse.ArgumentParser(prog="./dev faults", description=__doc__)
    parser.add_argument("--build", type=Path, required=True, help=argparse.SUPPRESS)
    parser.add_argument("--folder", type=Path, help="for the files that it makes")
    parser.add_argument("scenarios", nargs="*", metavar="SCENARIO", help=f"any of {', '.join(names)} (all)")
    parser.add_argument("--every-call", action="store_true", help="not just the first and last allocation at a place")
    parser.add_argument("--sample", type=int, metavar="N", help="try only N faults of each resource in each scenario")
    parser.add_argument("--only", default="", metavar="REGEX", help="try only the places that match")
    options = parser.parse_args()
    if unknown := set(options.scenarios) - set(names):
        parser.error(f"there is no scenario {unknown.pop()}")
    build = options.build.resolve()
    sweep = Sweep(build, (options.folder or build / "tests" / "faults" / "sweep").resolve())

    wrong_ends = 0
    for name in options.scenarios or names:
        scenario = sweep.scenario(name)
        faults = [fault for fault in sweep.faults(scenario, options.every_call) if re.search(options.only, fault[0])]
        if options.sample:
            groups = ([fault for fault in faults if fault[0].startswith(resource)] for resource in RESOURCES)
            faults = [
                fault for group in groups for fault in random.Random(0).sample(group, min(options.sample, len(group)))
            ]
        ends = Counter()
        for place, key, call, lasting in faults:
            try:
                ends[sweep.attempt(scenario, key, call, lasting)] += 1
            except Wrong as wrong:
                ends["wrong"] += 1
                print(f"{name}: {place}, call {call}{' and all later' if lasting else ''}: {wrong}", flush=True)
        tally = ", ".join(f"{count} {end}" for end, count in sorted(ends.items()))
        print(f"{name}: {len(faults)} faults at {len({fault[1] for fault in faults})} places: {tally}", flush=True)
        wrong_ends += ends["wrong"] + (ends["not reached"] == len(faults))
    return 1 if wrong_ends else 0


if __name__ == "__main__":
    sys.exit(main())
