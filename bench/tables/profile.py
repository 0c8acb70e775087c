from table import HEDDLE, Contest, Program, Row, Runtime, Table

PROGRAM = Program("profile", "profile.c", ["{clang}", "-O2", "-g", "-fopenmp"])
UNPROFILED = Runtime("no tool", HEDDLE.library, HEDDLE.launcher)
GOAL = 0.95


def profiled(name: str, *options: str) -> Contest:
    runtime = Runtime(HEDDLE.name, HEDDLE.library, ["{heddle}", "profile", *options, "--"])
    return Contest(name, PROGRAM, [UNPROFILED], runtime)


TABLE = Table(
    name="profile",
    title="Speed under heddle profile, against no tool",
    contests=[profiled("table"), profiled("timeline", "-o", "{bench}/timeline.json")],
    rows=[
        Row("regions", "parallel region of 10 µs", GOAL),
        Row("barriers", "barrier every 10 µs", GOAL),
        Row("tasks", "task of 10 µs", GOAL),
        Row("chains", "task of 10 µs with a dependence", GOAL),
    ],
    by_default=False,
)
