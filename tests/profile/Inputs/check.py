"""usage: check.py host|device|endings PROGRAM SOURCE

Profiles a program from this folder, and compares the tables and the timeline with what its source says.
"""

import collections
import json
import os
import re
import signal
import subprocess
import sys
from pathlib import Path

CASE, PROGRAM, SOURCE = sys.argv[1:]
TRACE = Path(PROGRAM + ".json")
UNITS = {"ns": 1e-6, "us": 1e-3, "ms": 1, "s": 1e3, "B": 1, "kB": 1e3, "MB": 1e6}


def profile(*arguments, status=0, options=()):
    command = [os.environ["TEST_HEDDLE"], "profile", "-o", TRACE.name, "--rows", "99", *options, PROGRAM, *arguments]
    result = subprocess.run(command, cwd=TRACE.parent, capture_output=True, timeout=60, check=False)
    sys.stderr.buffer.write(result.stderr)
    assert result.returncode == status, (arguments, result.returncode)
    return result.stderr.decode(errors="replace"), json.loads(TRACE.read_text()), result.stdout


def is_at(name, kind, marker):
    """GCC may put a construct's call on the line of its body, or of the statement before."""
    line = next(n for n, text in enumerate(Path(SOURCE).read_text().splitlines(), 1) if text.endswith(f"// {marker}"))
    found = re.match(rf"{kind} \S*{Path(SOURCE).name}:(\d+)( in \S+)?$", name)
    return found and abs(int(found[1]) - line) <= (1 if "gcc" in PROGRAM else 0)


def value(cell):
    if quantity := re.fullmatch(r"([\d.]+) (\w+)", cell):
        return float(quantity[1]) * UNITS[quantity[2]]
    return int(re.sub("[,%]", "", cell)) if cell[0].isdigit() else cell


def row(report, kind, marker):
    """Times are in milliseconds."""
    found = []
    for table in report.split("\n\n")[1:]:
        headings, *lines = (re.split(r"  +", line.strip()) for line in table.splitlines()[1:])
        found += [
            dict(zip(headings, map(value, cells), strict=True)) for cells in lines if is_at(cells[-1], kind, marker)
        ]
    assert len(found) == 1, (kind, marker, found)
    return found[0]


def slices(events, kind, marker, phase="X"):
    names = {name for name in {event["name"] for event in events} if is_at(name, kind, marker)}
    return [event for event in events if event["ph"] == phase and event["name"] in names]


def innermost_slice(events, point):
    around = [
        e for e in events if e["ph"] == "X" and e["tid"] == point["tid"] and 0 <= point["ts"] - e["ts"] < e["dur"]
    ]
    return min(around, key=lambda event: event["dur"])


def check_nesting(events):
    ends = collections.defaultdict(list)
    for event in sorted((e for e in events if e["ph"] == "X"), key=lambda e: (e["ts"], -e["dur"])):
        open_ends = ends[event["pid"], event["tid"]]
        while open_ends and open_ends[-1] <= event["ts"] + 0.0005:
            open_ends.pop()
        assert not open_ends or event["ts"] + event["dur"] <= open_ends[-1] + 0.0005, event
        open_ends.append(event["ts"] + event["dur"])


def host():
    report, events, _ = profile(status=3)
    lopsided = row(report, "parallel", "LOPSIDED")
    assert lopsided["count"] == 3 and lopsided["threads"] == 2 and lopsided["time"] >= 120
    assert 10 < lopsided["imbalance"] <= 50 and 10 < lopsided["working"] < 75
    assert row(report, "before", "LOPSIDED")["time"] >= 90, "the time before OpenMP starts is serial too"
    serial = row(report, "before", "CONTENDED")["time"]
    assert serial >= 400
    assert row(report, "barrier", "LOPSIDED")["longest"] < serial, "serial time is not booked as waiting"
    assert row(report, "barrier", "BARRIER")["count"] == 2
    assert row(report, "lock", "LOCK")["count"] == 1 and row(report, "lock", "LOCK")["time"] > 1
    many = row(report, "task", "MANY")
    assert many["count"] == 25 and many["longest"] >= many["mean"] >= 1

    check_nesting(events)
    assert len({event["tid"] for event in slices(events, "parallel", "LOPSIDED")}) == 2
    assert len(slices(events, "parallel", "LOPSIDED")) == 6 and len(slices(events, "task", "MANY")) == 25
    arrows = collections.defaultdict(dict)
    for point in (event for event in events if event["ph"] in "sf"):
        arrows[point["id"]][point["ph"]] = innermost_slice(events, point)["ts"]
    top, bottom = (slices(events, "task", marker)[0]["ts"] for marker in ("TOP", "BOTTOM"))
    sides = sorted({arrow["f"] for arrow in arrows.values()} - {bottom})
    edges = sorted((arrow["s"], arrow["f"]) for arrow in arrows.values())
    assert len(sides) == 2 and edges == [(top, side) for side in sides] + [(side, bottom) for side in sides], edges


def device():
    report, events, _ = profile()

    def moved(kind, marker):
        return [row(report, kind, marker)[column] for column in ("count", "bytes", "redundant")]

    assert row(report, "target", "STEP")["count"] == row(report, "kernel", "STEP")["count"] == 5
    assert row(report, "target", "STEP")["time"] >= row(report, "kernel", "STEP")["time"] > 0
    assert moved("to device", "STEP") == [10, 80_000, 32_000]
    assert moved("from device", "STEP") == [5, 40_000, 0]
    assert moved("to device", "ENTER") == moved("from device", "UPDATE") == [1, 8000, 8000]
    assert moved("device to device", "WITHIN") == [1, 100, "-"]

    leagues = row(report, "teams", "LEAGUES")
    assert leagues["count"] == 400, "leagues of every size share a row, and so take no more memory"
    assert leagues["threads"] <= len(os.sched_getaffinity(0))

    check_nesting(events)
    lanes = {event["tid"]: event["args"]["name"] for event in events if event["name"] == "thread_name"}
    assert [lanes[event["tid"]][:8] for event in slices(events, "kernel", "STEP")] == ["device 0"] * 5
    assert sum(event["args"].get("redundant", False) for event in slices(events, "to device", "STEP")) == 4

    report, _, _ = profile(options=["--no-compare"])
    assert moved("to device", "STEP") == [10, 80_000, "-"]


def endings():
    for ending, status in [
        ("fault", -signal.SIGSEGV),
        ("abort", -signal.SIGABRT),
        ("term", -signal.SIGTERM),
        ("exit", 5),
    ]:
        _, events, _ = profile(ending, status=status)
        assert len(slices(events, "task", "TASK")) == 100, ending
        assert slices(events, "parallel", "LAST", phase="B"), "the region that was running is there"
    for ending, status in [("handled", 42), ("close", 0)]:
        assert len(slices(profile(ending, status=status)[1], "task", "TASK")) == 100, ending
    assert len(slices(profile("kill", status=-signal.SIGKILL)[1], "task", "TASK")) > 10_000

    report, events, _ = profile("fork")
    assert sorted(collections.Counter(event["pid"] for event in slices(events, "task", "TASK")).values()) == [7, 100]
    assert report.count("heddle: profile of") == 2

    report, events, _ = profile("names")
    assert 'a"b\\c?[2J' in report and "\033" not in report
    assert any('a"b\\c\033[2J\ufffd%s.c:' in event["name"] for event in events)

    report, _, growth = profile("long", options=["--trace-limit", "2m"])
    assert row(report, "task", "TASK")["count"] == 500_100 and "ends early, at its limit" in report
    assert 1 << 20 < TRACE.stat().st_size <= 2 << 20
    assert int(growth) < 1024 or "TEST_SANITIZED" in os.environ, "400,000 more tasks take no more memory"


{"host": host, "device": device, "endings": endings}[CASE]()
