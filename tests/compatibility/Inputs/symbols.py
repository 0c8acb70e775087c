"""Compares Heddle's exports with those of the runtimes that it replaces.

    symbols.py check HEDDLE COMPATIBILITY.md [PEER_FOLDER]
    symbols.py list LIBRARY > NAME.txt

The lists beside this file are what `list` printed for libomp 23 and libgomp 16. The exceptions are the names in the
first column of the table "Symbols that Heddle lacks" in the manual, so that none goes without a reason.
"""

import fnmatch
import re
import subprocess
import sys
from pathlib import Path

PEERS = {"libomp.txt": "libomp.so", "libgomp.txt": "libgomp.so"}


def exports(library: Path) -> set[str]:
    """Each symbol as NAME@NODE, and each version node by its name alone."""
    table = subprocess.run(["nm", "--dynamic", "--defined-only", library], check=True, capture_output=True, text=True)
    rows = (line.split() for line in table.stdout.splitlines())
    # Only a node has no address.
    return {name.replace("@@", "@") for address, _, name in rows if int(address, 16) != 0 or "@" not in name}


def exceptions(manual: Path) -> list[str]:
    section = manual.read_text().split("## Symbols that Heddle lacks\n")[1].split("\n## ")[0]
    first_cells = re.findall(r"^\|([^|]*)\|", section, re.MULTILINE)
    return re.findall(r"`([^`]+)`", " ".join(first_cells))


def check(heddle: Path, manual: Path, peer_folder: Path | None = None) -> list[str]:
    wanted: set[str] = set()
    for listing, library in PEERS.items():
        wanted |= set((Path(__file__).parent / listing).read_text().split())
        if peer_folder and (peer_folder / library).exists():
            wanted |= exports(peer_folder / library)
    missing = wanted - exports(heddle)
    problems = []
    for pattern in exceptions(manual):
        excused = {symbol for symbol in missing if fnmatch.fnmatchcase(symbol.split("@")[0], pattern)}
        if not excused:
            problems.append(f"{pattern} is listed as an exception, but nothing of that name is missing")
        missing -= excused
    return problems + [f"{symbol} is missing" for symbol in sorted(missing)]


if __name__ == "__main__":
    paths = [Path(argument) for argument in sys.argv[2:]]
    if sys.argv[1] == "list":
        print("\n".join(sorted(exports(*paths))))
    else:
        sys.exit("\n".join(check(*paths)) or None)
