import platform

from table import TIE, Contest, Program, Row, Runtime, Table

HOST_TRIPLE = "x86_64-pc-linux-gnu" if platform.machine() == "x86_64" else "aarch64-unknown-linux-gnu"
PROGRAM = Program("offload", "offload.c", ["{clang}", "-O2", "-g", "-fopenmp", f"-fopenmp-targets={HOST_TRIPLE}"])

TABLE = Table(
    name="offload",
    title="Target constructs on the cpu device",
    goal=8,
    contests=[Contest("clang", PROGRAM, [Runtime("libomptarget", "libomp.so.5")])],
    rows=[
        Row("launch", "launch with three variables already mapped", 10),
        Row("teams", "256-iteration teams loop", 5),
        Row("nowait", "chain of nowait regions, each", 4),
        Row("large-map", "4 MiB mapped to and from", TIE),
        Row("mapper", "4,096 structs through a mapper, each", 100),
        Row("whole-run", "whole run of a one-kernel program", 5, in_mean=False, whole_process=True),
        Row("concurrent", "that launch, from all threads at once", in_mean=False),
        Row("small-map", "launch that maps a scalar to and from", in_mean=False),
        Row("among-ten", "launch on one of 10 mappings", TIE, in_mean=False),
        Row("among-thousands", "launch on one of 10,000 mappings", TIE, in_mean=False),
        Row("among-million", "launch on one of a million mappings", TIE, in_mean=False),
        Row("new-among-million", "launch that adds one to a million mappings", TIE, in_mean=False),
        Row("strided-small", "strided update of 16 rows of 16 bytes", TIE, in_mean=False),
        Row("strided-large", "strided update of 2,000 rows of 512 bytes", TIE, in_mean=False),
        Row("many-threads", "launch that maps a scalar, from 32 threads", TIE, in_mean=False),
    ],
)
