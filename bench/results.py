"""Samples, what follows from them, and how they are shown."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from statistics import geometric_mean, median
from typing import NamedTuple

from table import HEDDLE, TIE, Row, Table


class Report(NamedTuple):
    markdown: str
    json: Mapping[str, object]


@dataclass
class Measurement:
    """One row of one compiler's binary at one number of threads: figures for each runtime, one sample a round."""

    row: Row
    threads: int
    samples: dict[str, list[float]] = field(default_factory=dict)
    failures: dict[str, str] = field(default_factory=dict)

    @property
    def medians(self) -> dict[str, float]:
        return {name: median(times) for name, times in self.samples.items() if name not in self.failures}

    @property
    def ratio(self) -> float | None:
        """The best peer's time over Heddle's: the median over the rounds, as the machine may change between them."""
        peers = {name: self.samples[name] for name in self.medians}
        heddle = peers.pop(HEDDLE.name, None)
        if heddle is None or not peers:
            return None
        return min(median(peer / own for peer, own in zip(times, heddle, strict=True)) for times in peers.values())

    def as_json(self) -> dict[str, object]:
        return {
            "row": self.row.name,
            "title": self.row.title,
            "threads": self.threads,
            "unit": self.row.unit,
            "goal": self.row.goal,
            "ratio": self.ratio,
            "medians": self.medians,
            "samples": self.samples,
            "failures": self.failures,
        }


def mean_ratio(measurements: Sequence[Measurement]) -> float | None:
    """None unless every row that counts has a ratio, so that a failure cannot raise the mean."""
    ratios = [each.ratio for each in measurements if each.row.in_mean]
    known = [ratio for ratio in ratios if ratio is not None]
    return geometric_mean(known) if known and len(known) == len(ratios) else None


def format_time(nanoseconds: float) -> str:
    for unit, size in (("s", 1e9), ("ms", 1e6), ("µs", 1e3)):
        if nanoseconds >= size:
            return f"{nanoseconds / size:.{2 if nanoseconds < 10 * size else 1}f} {unit}"
    return f"{nanoseconds:.{1 if nanoseconds < 100 else 0}f} ns"


def format_bytes(size: float) -> str:
    for unit, scale in (("MiB", 1 << 20), ("KiB", 1 << 10)):
        if size >= scale:
            return f"{size / scale:.1f} {unit}"
    return f"{size:.0f} B"


def format_ratio(ratio: float | None) -> str:
    return "" if ratio is None else f"{ratio:.{2 if ratio < 10 else 1 if ratio < 100 else 0}f}x"


def format_verdict(ratio: float | None, goal: float | None) -> list[str]:
    """The cells for the ratio, the goal and whether it is met."""
    return [
        format_ratio(ratio),
        "" if goal is None else "tie" if goal == TIE else f"{goal:g}x",
        "" if ratio is None or goal is None else "yes" if ratio >= goal else "no",
    ]


def format_markdown(lines: Sequence[Sequence[str]]) -> str:
    """A table that also lines up in a terminal. All columns but the first are set to the right."""
    widths = [max(3, *map(len, column)) for column in zip(*lines, strict=True)]
    rule = ["-" * widths[0], *("-" * (width - 1) + ":" for width in widths[1:])]
    padded = [
        [line[0].ljust(widths[0]), *map(str.rjust, line[1:], widths[1:])] for line in (lines[0], rule, *lines[1:])
    ]
    return "\n".join(f"| {' | '.join(line)} |" for line in padded)


@dataclass
class TableResult:
    table: Table
    # For each compiler, the rows at each number of threads. Goals apply to the first.
    by_compiler: dict[str, list[list[Measurement]]] = field(default_factory=dict)
    floors: list[Measurement] = field(default_factory=list)

    def _mean_goal(self, measurements: Sequence[Measurement]) -> float | None:
        return self.table.goal if len(measurements) == len(self.table.rows) else None

    def _compiler_markdown(self, sweep: Sequence[Sequence[Measurement]]) -> str:
        measurements, *others = sweep
        runtimes = list(measurements[0].samples)
        lines = [["Row", *runtimes, "Ratio", "Goal", "Met", *(f"At {other[0].threads}" for other in others)]]
        for each, *at_others in zip(*sweep, strict=True):
            show = format_time if each.row.unit == "ns" else format_bytes
            figures = [show(each.medians[name]) if name in each.medians else "failed" for name in runtimes]
            title = each.row.title + ("" if each.row.in_mean else " (not in the mean)")
            ratios = [format_ratio(other.ratio) for other in at_others]
            lines.append([title, *figures, *format_verdict(each.ratio, each.row.goal), *ratios])
        if (mean := mean_ratio(measurements)) is not None:
            verdict = format_verdict(mean, self._mean_goal(measurements))
            means = [format_ratio(mean_ratio(other)) for other in others]
            lines.append(["**geometric mean**", *[""] * len(runtimes), *verdict, *means])
        return format_markdown(lines)

    def _times_floor(self, measurement: Measurement) -> float | None:
        share = measurement.row.floor_share
        if share is None or HEDDLE.name not in measurement.medians or not self.floors:
            return None
        if self.floors[0].failures or self.floors[0].threads != measurement.threads:
            return None
        floors = next(iter(self.floors[0].samples.values()))
        return median(
            own / (floor * share) for own, floor in zip(measurement.samples[HEDDLE.name], floors, strict=True)
        )

    def as_markdown(self) -> str:
        parts = [
            f"### {self.table.title}, built by {compiler}\n\n{self._compiler_markdown(sweep)}"
            for compiler, sweep in self.by_compiler.items()
            if sweep[0]
        ]
        parts += [
            f"Floor: {each.row.title}, {format_time(time)}." for each in self.floors for time in each.medians.values()
        ]
        parts += [
            f"Built by {compiler}, {each.row.title} takes {times:.2f} times its share of the floor."
            for compiler, sweep in self.by_compiler.items()
            for each in sweep[0]
            if (times := self._times_floor(each)) is not None
        ]
        return "\n\n".join(parts)

    def as_json(self) -> dict[str, object]:
        return {
            "table": self.table.name,
            "title": self.table.title,
            "goal": self.table.goal,
            "floors": [each.as_json() for each in self.floors],
            "compilers": {
                compiler: {
                    "geometric_mean": mean_ratio(sweep[0]),
                    "rows": [each.as_json() for rows in sweep for each in rows],
                }
                for compiler, sweep in self.by_compiler.items()
            },
        }
