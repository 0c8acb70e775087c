from table import TIE, Row, Table, host_contests

TABLE = Table(
    name="tasks",
    title="Tasks",
    contests=host_contests("tasks"),
    sweeps=True,
    rows=[
        Row("untied", "untied, recursive", TIE),
        Row("priority", "with ten priorities", TIE, environment={"OMP_MAX_TASK_PRIORITY": "9"}),
        Row("undeferred", "`if(false)`", TIE),
        Row("detached", "detached, 8 at a time", TIE),
        Row("large-data", "with 4 KiB of private data", TIE),
        Row("microsecond", "of 1 µs, from one producer", TIE),
        Row("all-produce", "tiny, from all threads", TIE),
        Row("one-and-wait", "one task and a taskwait", TIE),
        Row("one-each-barrier", "a task on each thread and a barrier", TIE),
        Row("reduce-few", "task reduction over 8", TIE),
        Row("reduce-many", "task reduction over 5,000", TIE),
        Row("short-taskloop", "a whole taskloop of 256 iterations", TIE),
        Row("chain-short", "chain of 8 dependences", TIE),
        Row("chain-long", "chain of 5,000 dependences", TIE),
        Row("fan-narrow", "a writer and 7 readers, over and over", TIE),
        Row("fan-wide", "a writer and 4,999 readers, over and over", TIE),
        Row("task-stencil", "stencil of 100 cells, with four dependences", TIE),
        Row("mutexinoutset", "`mutexinoutset` on four addresses", TIE),
    ],
)
