#!/usr/bin/env python3
"""Measures the size of a recording, and the time to write and to read it. It needs about 3 GiB of memory and disk."""

import argparse
import json
import os
import subprocess
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


def output_of(*command: object, **variables: str) -> str:
    words = [str(word) for word in command]
    return subprocess.run(words, env=os.environ | variables, stdout=subprocess.PIPE, text=True, check=True).stdout


def best_seconds(*command: object) -> float:
    def once() -> float:
        start = time.perf_counter()
        output_of(*command)
        return time.perf_counter() - start

    return min(once(), once())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pattern", choices=["run", "scattered"], help="where the 1%% that a launch changes lies")
    parser.add_argument("--mebibytes", type=int, default=1024)
    parser.add_argument("--launches", type=int, default=100)
    parser.add_argument("--build", type=Path, default=ROOT / "build")
    options = parser.parse_args()
    heddle = options.build / "bin" / "heddle"
    mapped = options.mebibytes << 20

    with tempfile.TemporaryDirectory(dir=options.build) as folder:
        program, file = Path(folder, "recording"), Path(folder, "run.heddle")
        output_of(heddle, "cc", "--offload=cpu", "-O2", "-g", ROOT / "bench" / "recording.c", "-o", program)

        def launch_seconds(launches: int, **variables: str) -> list[float]:
            file.unlink(missing_ok=True)
            times = output_of(program, options.mebibytes, launches, options.pattern, **variables)
            return [float(word) for word in times.split()]

        _, plain = launch_seconds(5)
        _, compared = launch_seconds(5, HEDDLE_RECORD=str(file), HEDDLE_RECORD_DIRTY_PAGES="false")
        first, tracked = launch_seconds(options.launches, HEDDLE_RECORD=str(file))
        listing = json.loads(output_of(heddle, "inspect", file, "--json"))
        changed = sum(launch["changed_bytes"] for launch in listing["launches"])
        reach_first = best_seconds(heddle, "replay", file, "--launch", 1)
        reach_last = best_seconds(heddle, "replay", file, "--launch", options.launches)
        verified = best_seconds(heddle, "replay", file, "--launch", 1, "--verify")

    print(f"file: {listing['bytes']:,} bytes, {listing['bytes'] / (mapped + changed):.3f} of snapshot and changes")
    print(f"first snapshot: {mapped / (first - tracked) / 1e6:,.0f} MB/s")
    print(f"launch, not recorded: {plain * 1e3:.1f} ms")
    print(f"launch, with dirty pages: {tracked * 1e3:.1f} ms")
    print(f"launch, comparing all memory: {compared * 1e3:.1f} ms")
    print(f"replay of the first launch: {reach_first:.2f} s, and with --verify {verified:.2f} s")
    print(f"replay of the last launch: {reach_last:.2f} s, {reach_last / reach_first:.2f} times the first")


if __name__ == "__main__":
    main()
