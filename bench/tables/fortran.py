from table import GCC_PEERS, LLVM_PEERS, TIE, Contest, Program, Row, Table


def built_by(compiler: str, c_compiler: str) -> Program:
    flags = ["-O2", "-g", "-fopenmp"]
    main = Program(f"fortran-{c_compiler}.o", "fortran/main.c", [f"{{{c_compiler}}}", *flags, "-c"])
    return Program(f"fortran-{compiler}", "fortran/rows.f90", [f"{{{compiler}}}", *flags, "-J{bench}"], [main])


TABLE = Table(
    name="fortran",
    title="Fortran",
    contests=[
        Contest("flang", built_by("flang", "clang"), LLVM_PEERS),
        Contest("gfortran", built_by("gfortran", "gcc"), GCC_PEERS),
    ],
    sweeps=True,
    rows=[
        Row("parallel", "empty parallel region", TIE),
        Row("reduction", "small parallel do with a reduction", TIE),
        Row("array-long", "reduction of an array of 1,000", TIE),
        Row("dynamic-short", "dynamic loop, 64 iterations", TIE),
        Row("dynamic-long", "dynamic loop, 20,000 iterations", TIE),
        Row("guided-long", "guided loop, 1,000 iterations", TIE),
        Row("ordered-dynamic", "ordered loop, an iteration", TIE),
        Row("workshare", "workshare on 1,000 elements", TIE),
        Row("copyprivate-small", "copyprivate of 8 bytes", TIE),
        Row("recursive-tasks", "recursive tasks, a task", TIE),
        Row("chain-long", "chain of dependences, a task", TIE),
        Row("own-lock", "set and unset a lock of one's own", TIE),
        Row("threadprivate", "threadprivate variable", TIE),
        Row("thread-num", "the same, and `omp_get_thread_num`", TIE),
    ],
)
