#!/usr/bin/env python3
"""usage: layers.py ROOT FILE...

Checks that each file includes only its own layer and those before it. docs/architecture.md says what each is for.
"""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

LAYERS = [
    "src/base",
    "src/os",
    "src/debug",
    "src/sync",
    "src/config",
    "src/events",
    "src/core",
    "src/device",
    "src/offload",
    "src/check",
    "src/record",
    "src/ompt",
    "src/abi",
    "gpu",
    "tools",
    "tests",
    "bench",
    "examples",
]
INCLUDE_ROOTS = ["src", "tools", "."]
INCLUDE = re.compile(r'\s*#\s*include\s*["<]([^">]+)[">]')


def layer_of(root: Path, file: Path) -> str | None:
    return next((layer for layer in LAYERS if file.is_relative_to(root / layer)), None)


def violations(root: Path, file: Path) -> Iterator[str]:
    name = file.relative_to(root)
    own = layer_of(root, file)
    if own is None:
        yield f"{name}: error: this folder is in no layer; add it to LAYERS in scripts/layers.py"
        return
    directories = [file.parent, *(root / each for each in INCLUDE_ROOTS)]
    for number, line in enumerate(file.read_text().splitlines(), start=1):
        if not (include := INCLUDE.match(line)):
            continue
        found = next((path for directory in directories if (path := directory / include[1]).is_file()), None)
        other = layer_of(root, found.resolve()) if found else None
        if other is not None and LAYERS.index(other) > LAYERS.index(own):
            yield f"{name}:{number}: error: {own} must not include {include[1]}, as {other} is a later layer"


if __name__ == "__main__":
    tree = Path(sys.argv[1]).resolve()
    errors = [error for argument in sys.argv[2:] for error in violations(tree, (tree / argument).resolve())]
    sys.exit("\n".join(errors) if errors else 0)
