"""usage: timeline.py halo|nodes|ranks FILE...

Checks merged timelines.
"""

import json
import os
import re
import subprocess
import sys
from pathlib import Path


def processes(path):
    """Each one's events, by its name."""
    events = json.loads(Path(path).read_text())
    names = {event["pid"]: event["args"]["name"] for event in events if event["name"] == "process_name"}
    assert len(set(names.values())) == len(names), names
    return {name: [event for event in events if event["pid"] == pid] for pid, name in names.items()}


def slices(events, kind):
    return sorted((e for e in events if e["ph"] == "X" and e["name"].startswith(kind)), key=lambda e: e["ts"])


def halo(path):
    ranks = processes(path)
    first, second = (slices(ranks[f"rank {rank}: halo"], "kernel") for rank in range(2))
    assert len(first) == len(second) == 40
    # Each step waits for the neighbour's previous one, which shows only on a common clock.
    for ours, theirs in [(first, second), (second, first)]:
        assert all(theirs[launch - 1]["ts"] < ours[launch]["ts"] for launch in range(2, 40, 2))


def nodes(path):
    """Plays a second node: the same process number, a clock that began a day earlier, and a start a second later."""
    day = 86_400
    text = Path(path).read_text().replace("rank 0", "rank 1")
    text = re.sub(r'"ts":(\d+)', lambda found: f'"ts":{int(found[1]) + day * 10**6}', text)
    text = re.sub(r'"start_ns":(\d+)', lambda found: f'"start_ns":{int(found[1]) + day * 10**9}', text)
    text = re.sub(r'"wall_start_ns":(\d+)', lambda found: f'"wall_start_ns":{int(found[1]) + 10**9}', text)
    # It was killed as it wrote.
    Path("far.json").write_text(text.rstrip("]\n"))
    heddle = os.environ["TEST_HEDDLE"]
    subprocess.run([heddle, "merge", "-o", "both.json", "far.json", path], check=True, timeout=60)
    subprocess.run([heddle, "merge", "-o", "again.json", "both.json"], check=True, timeout=60)
    assert Path("again.json").read_text() == Path("both.json").read_text()

    (original,) = processes(path).values()
    merged = processes("both.json")
    near, far = (merged[f"rank {rank}: {Path(path).stem}"] for rank in range(2))
    assert len(near) == len(far) == len(original)
    for ours, theirs, before in zip(near, far, original, strict=True):
        assert (ours["name"], ours.get("dur"), ours["tid"]) == (before["name"], before.get("dur"), before["tid"])
        assert "ts" not in ours or (abs(theirs["ts"] - ours["ts"] - 1e6) < 1e-4 and 0 <= ours["ts"] < 60e6)
    arrows = [[event["id"] for event in events if "id" in event] for events in (near, far)]
    assert len(arrows[0]) == 2 and len(set(arrows[0])) == len(set(arrows[1])) == 1 and arrows[0] != arrows[1]


def ranks(path):
    assert sorted(processes(path)) == ["rank 0: rank", "rank 1: rank"]


{"halo": halo, "nodes": nodes, "ranks": ranks}[sys.argv[1]](sys.argv[2])
