"""How a table of benchmarks is declared. Each module in tables/ defines one, as `TABLE`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace


@dataclass(frozen=True)
class Program:
    """A source in bench/ that uses harness.h, and how to build it into build/bench/NAME.

    In `command`, {heddle} is the command, and {clang}, {clangxx}, {flang}, {gcc}, {gxx} and {gfortran} are the
    compilers that CMake found.
    """

    name: str
    source: str
    command: Sequence[str]
    objects: Sequence["Program"] = ()  # Built first, and linked in.


@dataclass(frozen=True)
class Runtime:
    """One way to run a program."""

    name: str
    library: str  # Part of the path that the program must report as its runtime; it may use {peers}.
    launcher: Sequence[str] = ()  # Goes before the program; it may use {heddle}.
    environment: Mapping[str, str] = field(default_factory=dict)
    aliases: Sequence[str] = ()  # The names under which the loader is to find the file `library`.
    program: Program | None = None  # For a peer that needs a program of its own.


HEDDLE = Runtime("heddle", "libomp-heddle", launcher=["{heddle}", "run", "--"])
LIBOMP = Runtime("libomp", "{peers}/libomp.so", aliases=["libomp.so.5", "libomp.so", "libgomp.so.1"])
LIBOMP_ACTIVE = replace(LIBOMP, name="libomp-active", environment={"OMP_WAIT_POLICY": "active"})
LIBGOMP = Runtime("libgomp", "{peers}/libgomp.so", aliases=["libgomp.so.1"])
LLVM_PEERS = [LIBOMP, LIBOMP_ACTIVE]
GCC_PEERS = [*LLVM_PEERS, LIBGOMP]


@dataclass(frozen=True)
class Contest:
    """One compiler's binary, on Heddle and on each peer that can run it."""

    compiler: str
    program: Program
    peers: Sequence[Runtime]
    heddle: Runtime = HEDDLE


def host_contests(name: str) -> list[Contest]:
    """For NAME.c. Clang's binary runs on libomp, and GCC's on libgomp too."""

    def built_by(compiler: str) -> Program:
        return Program(f"{name}-{compiler}", f"{name}.c", [f"{{{compiler}}}", "-O2", "-g", "-fopenmp", "-lm"])

    return [Contest("clang", built_by("clang"), LLVM_PEERS), Contest("gcc", built_by("gcc"), GCC_PEERS)]


TIE = 0.95  # The goal of being no slower, within the noise.


@dataclass(frozen=True)
class Row:
    name: str  # What the program calls it.
    title: str
    goal: float | None = None  # The least ratio of the best peer's time to Heddle's.
    in_mean: bool = True
    whole_process: bool = False  # Time one repetition from exec to exit.
    floor_share: float | None = None  # How much of the table's floor no runtime can do without.
    unit: str = "ns"  # Or "B", for bytes.
    environment: Mapping[str, str] = field(default_factory=dict)
    length: float = 1  # How many times as long as other samples this row's must be.
    quota: float | None = None  # The share of the cores' time that a cgroup allows it. The runtime then sizes its team.


@dataclass(frozen=True)
class Table:
    name: str
    title: str
    contests: Sequence[Contest]
    rows: Sequence[Row]
    goal: float | None = None  # For the geometric mean of the ratios.
    floors: Sequence[Row] = ()  # What the hardware allows: rows that use no runtime, and are not compared.
    sweeps: bool = False  # It also runs with other numbers of threads than one a core.
    by_default: bool = True  # Otherwise it runs only when named.
