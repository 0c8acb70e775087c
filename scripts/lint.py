#!/usr/bin/env python3
"""Runs every linter, in parallel. Any finding, and any linter that is missing, is an error."""

import argparse
import json
import os
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BUILD = ROOT / "build-clang"
DATABASE = BUILD / "lint"
UNITS = (".c", ".cpp")
C_FAMILY = (*UNITS, ".h", ".hpp", ".cu")

Command = list[str]


def project_files(paths: Sequence[Path]) -> list[str]:
    """Relative to the root. Files that are not yet committed count."""
    command = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", "--"]
    listing = subprocess.check_output([*command, *(path.resolve() for path in paths)], cwd=ROOT, text=True)
    return [name for name in listing.split("\0") if (ROOT / name).is_file()]


def is_shell_script(name: str) -> bool:
    with (ROOT / name).open("rb") as file:
        first_line = file.readline().rstrip()
    return first_line.startswith(b"#!") and first_line.endswith(b"sh")


def write_database() -> set[str]:
    """Keeps one command for each file that CMake compiles, as clang-tidy would run them all. Gives those files."""
    entries = json.loads((BUILD / "compile_commands.json").read_text())
    by_file = {os.path.realpath(entry["file"]): entry for entry in reversed(entries)}
    for entry in by_file.values():
        # clang-tidy follows no link to the compiler's configuration file, which may choose the C++ library.
        compiler, arguments = entry["command"].split(" ", 1)
        entry["command"] = f"{os.path.realpath(compiler)} {arguments}"
    DATABASE.mkdir(exist_ok=True)
    (DATABASE / "compile_commands.json").write_text(json.dumps(list(by_file.values())))
    return set(by_file)


def flags_outside_cmake(name: str) -> list[str]:
    """Those of the nearest compile_flags.txt, which is read as clangd reads it, or else of an OpenMP program."""
    standard = "-std=gnu23" if name.endswith(".c") else "-std=gnu++23"
    for directory in Path(name).parents:
        if (listed := ROOT / directory / "compile_flags.txt").exists():
            return [standard, f"-working-directory={listed.parent}", *listed.read_text().splitlines()]
    return [standard, "-fopenmp", "-fopenmp-version=60", f"-I{ROOT}/tests/support"]


def tidy_commands(units: Sequence[str]) -> Iterator[Command]:
    compiled = write_database()
    for name in units:
        flags = ["-p", str(DATABASE)] if str(ROOT / name) in compiled else ["--", *flags_outside_cmake(name)]
        # C programs are also built with no -std, and Clang's default has no nullptr.
        checks = ["--checks=-modernize-use-nullptr"] if name.endswith(".c") else []
        yield ["clang-tidy-22", "--quiet", *checks, str(ROOT / name), *flags]


def commands_for(files: Sequence[str], fix: bool) -> Iterator[Command]:
    if c_family := [name for name in files if name.endswith(C_FAMILY)]:
        yield ["clang-format-22", *(["-i"] if fix else ["--dry-run", "--Werror"]), *c_family]
    if python := [name for name in files if name.endswith(".py")]:
        yield ["ruff", "format", "--quiet", *([] if fix else ["--diff"]), *python]
    if fix:
        return
    if c_family:
        yield [sys.executable, "scripts/layers.py", str(ROOT), *c_family]
    if python:
        yield ["ruff", "check", "--quiet", *python]
    for folder in sorted({name.split("/")[0] for name in python} - {"tests"}):
        yield ["mypy", "--strict", "--no-error-summary", f"--cache-dir=.cache/mypy/{folder}", folder]
    if scripts := [name for name in files if is_shell_script(name)]:
        yield ["shellcheck", *scripts]
    yield from tidy_commands([name for name in files if name.endswith(UNITS)])


def passes(command: Command) -> bool:
    done = subprocess.run(command, cwd=ROOT, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    if done.returncode != 0:
        print(done.stdout or f"{command[0]} ended with status {done.returncode}\n", end="", flush=True)
    return done.returncode == 0


def main() -> int:
    parser = argparse.ArgumentParser(prog="./dev lint", description=__doc__)
    parser.add_argument("paths", nargs="*", type=Path, help="files and folders (all)")
    parser.add_argument("--fix", action="store_true", help="reformat, and check nothing")
    options = parser.parse_args()
    if absent := [path for path in options.paths if not path.exists()]:
        parser.error(f"there is no {absent[0]}")

    start = time.monotonic()
    files = project_files(options.paths)
    commands = list(commands_for(files, options.fix))
    missing = sorted({command[0] for command in commands if shutil.which(command[0]) is None})
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        failed = list(pool.map(passes, [command for command in commands if command[0] not in missing])).count(False)
    for tool in missing:
        print(f"lint: error: {tool} is not installed, so its checks did not run")
    print(f"lint: {len(files)} files, {len(commands)} checks, {failed} with findings, {time.monotonic() - start:.0f} s")
    return 1 if failed or missing else 0


if __name__ == "__main__":
    sys.exit(main())
