"""Copies a program, and marks the device image inside it as code for an AMD GPU."""

import shutil
import sys
from pathlib import Path

CONTAINER, ELF, MACHINE_OFFSET, AMD_GPU = b"\x10\xff\x10\xad", b"\x7fELF", 18, 224

program = bytearray(Path(sys.argv[1]).read_bytes())
program[program.index(ELF, program.index(CONTAINER)) + MACHINE_OFFSET] = AMD_GPU
Path(shutil.copy(sys.argv[1], sys.argv[2])).write_bytes(program)
