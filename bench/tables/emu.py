from dataclasses import replace

from table import HEDDLE, Contest, Program, Row, Table


def built_for(device: str) -> Program:
    return Program(f"emu-{device}", "emu.c", ["{heddle}", "cc", "-O2", f"--offload={device}"])


EMULATOR = replace(HEDDLE, environment={"HEDDLE_DEVICE": "emu"})
CPU_DEVICE = replace(HEDDLE, name="cpu", program=built_for("cpu"))
WITHIN_3X = 1 / 3

TABLE = Table(
    name="emu",
    title="The emulator beside the cpu device",
    contests=[Contest("clang", built_for("gpu"), [CPU_DEVICE], heddle=EMULATOR)],
    rows=[
        Row("triad", "triad on 8M doubles", WITHIN_3X),
        Row("cached-triad", "triad on 64K doubles", WITHIN_3X),
        Row("stencil", "five-point stencil on 1024 x 1024", WITHIN_3X),
        Row("collatz", "64K Collatz sequences", WITHIN_3X),
        Row("few-teams", "scaling 1M doubles with 8 teams", WITHIN_3X),
        Row("dot", "dot product of 8M doubles", in_mean=False),
        Row("million", "sum over 4,096 teams of 256 threads", in_mean=False),
        Row("launch", "launch that maps a scalar to and from", in_mean=False),
        Row("whole-run", "whole run of a one-kernel program, cached", in_mean=False, whole_process=True),
    ],
    by_default=False,
)
