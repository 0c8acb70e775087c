#!/usr/bin/env python3
"""Runs libFuzzer on each of Heddle's parsers. What it learns stays in the build folder, for the next run."""

import argparse
import os
import re
import shutil
import struct
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent.parent
# With the page of the manual whose words make a dictionary.
PARSERS = {
    "settings": "settings.md",
    "places": "settings.md",
    "names": None,
    "images": None,
    "programs": None,
    "suppressions": "checking.md",
    "pieces": None,
    "recordings": None,
}


def seeds(parser: str, build: Path) -> list[bytes]:
    if parser == "images":
        strings = b"triple\0nvptx64\0arch\0sm_90\0"
        start = struct.pack("4sI3Q2HI4Q", b"\x10\xff\x10\xad", 1, 0, 32, 40, 2, 1, 0, 72, 2, 130, 20)
        return [
            start + struct.pack("4Q", 104, 111, 119, 124) + strings + code.ljust(20, b"\0")
            for code in (b"BC\xc0\xde", b"\x7fELF")
        ]
    if parser == "programs":
        return [(build / "lib" / "heddle" / "audit.so").read_bytes(), Path(shutil.which("true")).read_bytes()]
    if parser == "pieces":
        return [b"\x05\x00\x02\x90\x01\x03abcde", b"\x200 i4 1 .count\n8 f4 3 .velocity\n24 p8 1 .next\n"]
    if parser == "recordings":
        return [bytes([choice, 7 * choice, choice % 3, 2, 2, 1, 0]) for choice in range(32)]
    text = (HERE / "seeds" / f"{parser}.txt").read_bytes()
    return [text, *text.splitlines()]


def fuzz(parser: str, build: Path, folder: Path, limits: list[str]) -> bool:
    corpus = folder / "corpus"
    corpus.mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(seeds(parser, build)):
        (corpus / f"seed{number}").write_bytes(seed)
    shutil.copyfile(ROOT / "tests" / "record" / "Inputs" / "version1.heddle", folder / "original.heddle")
    if page := PARSERS[parser]:
        quoted = " ".join(re.findall(r"`([^`\n]+)`", (ROOT / "docs" / page).read_text()))
        (folder / "words").write_text(
            "".join(f'"{word}"\n' for word in sorted(set(re.findall(r"[\w-]{2,60}", quoted, re.A))))
        )
        limits = [*limits, "-dict=words"]
    fuzzer = build / "tests" / "fuzz" / "fuzzer"
    command = [fuzzer, "corpus", "-timeout=20", "-close_fd_mask=3", "-print_final_stats=1", *limits]
    done = subprocess.run(
        command,
        cwd=folder,
        env=os.environ | {"FUZZ_PARSER": parser},
        stderr=subprocess.PIPE,
        text=True,
        errors="replace",
    )
    if done.returncode != 0:
        print("\n".join(done.stderr.splitlines()[-60:]))
        print(f"{parser} failed. To see why, in {folder}: FUZZ_PARSER={parser} {fuzzer} THE_FILE_NAMED_ABOVE")
        return False
    inputs, edges = re.findall(r"#(\d+)\s+DONE +(?:cov: (\d+))?", done.stderr)[-1]
    print(f"{parser}: {inputs} inputs" + (f", {edges} edges" if edges else ""), flush=True)
    return True


def main() -> int:
    parser = argparse.ArgumentParser(prog="./dev fuzz", description=__doc__)
    parser.add_argument("--build", type=Path, required=True, help=argparse.SUPPRESS)
    parser.add_argument("parsers", nargs="*", metavar="PARSER", help=f"any of {', '.join(PARSERS)} (all)")
    parser.add_argument("--seconds", type=int, default=60, help="for each parser (60)")
    parser.add_argument("--inputs", type=int, help="instead, try this many, from the seeds alone and always the same")
    options = parser.parse_args()
    if unknown := set(options.parsers) - set(PARSERS):
        parser.error(f"there is no parser {unknown.pop()}")
    build = options.build.resolve()
    limits = (
        [f"-runs={options.inputs}", "-seed=1", "-reload=0", "-keep_seed=1"]
        if options.inputs
        else [f"-max_total_time={options.seconds}"]
    )
    passed = True
    for name in options.parsers or PARSERS:
        folder = build / "tests" / "fuzz" / ("seeded" if options.inputs else "open") / name
        if options.inputs:
            shutil.rmtree(folder, ignore_errors=True)
        passed &= fuzz(name, build, folder, limits)
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
