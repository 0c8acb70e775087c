from table import TIE, Row, Table, host_contests

TABLE = Table(
    name="host",
    title="Host constructs",
    goal=3,
    contests=host_contests("host"),
    sweeps=True,
    rows=[
        Row("parallel", "empty parallel region", 2, floor_share=1),
        Row("reduction", "small parallel for with a reduction", 2),
        Row("barrier", "barrier", 2, floor_share=0.5),
        Row("single", "single", 1.5),
        Row("critical", "contended critical", TIE),
        Row("dynamic-long", "long dynamic loop, an iteration", 1.5),
        Row("dynamic-short", "64-iteration dynamic loop", 2),
        Row("if-false", "`parallel if(false)`", 3),
        Row("nested", "inactive nested region", 2),
        Row("recursive-tasks", "recursive tasks with no cut-off, a task", 10),
        Row("producer", "one producer of tiny tasks, a task", 2),
        Row("wavefront", "wavefront of dependent tasks, a task", 4),
        Row("taskloop", "taskloop with grain 1, a task", TIE),
        Row("oversubscribed", "region and barrier, 4 threads a core", 1.5),
    ],
    floors=[Row("round-trip", "a cache line's round trip between two threads")],
)
