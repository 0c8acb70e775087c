from table import Contest, Program, Row, Runtime, Table


def built_with(name: str, *flags: str) -> Program:
    return Program(name, "check.c", ["{heddle}", "cc", "--offload=cpu", "-O2", "-g", *flags])


LIBRARY = "libomp-heddle"
CHECK = ["{heddle}", "check", "--"]
# Clang's driver cannot link its sanitizer into a device image, so this takes GCC's library.
ASAN = ["-Xclang", "-fsanitize=address", "-Xoffload-linker", "-zundefs", "-lasan"]

TABLE = Table(
    name="check",
    title="The cost of heddle check, so that a ratio of 0.8 is 1.25 times as slow as an unchecked run",
    contests=[
        Contest(
            "clang",
            built_with("check"),
            peers=[
                Runtime("unchecked", LIBRARY),
                Runtime("exact", LIBRARY, CHECK, program=built_with("check-exact", "--check")),
                Runtime("asan", LIBRARY, program=built_with("check-asan", *ASAN)),
                Runtime(
                    "valgrind",
                    LIBRARY,
                    ["valgrind", "-q", "--fair-sched=yes"],
                    program=built_with("check-dwarf4", "-gdwarf-4"),
                ),
            ],
            heddle=Runtime("heddle", LIBRARY, CHECK),
        )
    ],
    rows=[
        Row("launch", "launch on resident data", in_mean=False),
        Row("triad", "triad on 3 x 2 MiB, resident"),
        Row("stencil", "512 x 512 stencil, resident"),
        Row("product", "96 x 96 matrix product, resident"),
        Row("mapped", "that triad, mapped anew for each launch", in_mean=False),
        Row("host", "that triad on the host, while its arrays are mapped", in_mean=False),
    ],
    by_default=False,
)
