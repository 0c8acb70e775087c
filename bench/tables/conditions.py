from dataclasses import replace

from table import HEDDLE, LIBOMP, TIE, Row, Runtime, Table, host_contests

# The loader finds Heddle as it finds the peers, so that a whole run does not include that of `heddle run`.
LINKED = Runtime(HEDDLE.name, "{runtime}", aliases=LIBOMP.aliases)

TABLE = Table(
    name="conditions",
    title="Conditions",
    contests=[replace(contest, heddle=LINKED) for contest in host_contests("conditions")],
    rows=[
        Row("wake-1ms", "region after 1 ms of serial work", TIE),
        Row("wake-10ms", "region after 10 ms of serial work", TIE, length=3),
        Row("wake-100ms", "region after 100 ms of serial work", TIE, length=12),
        Row("wake-irregular", "region after 5 to 50 ms of serial work", TIE, length=6),
        Row("busy-short", "20 µs steps beside a busy process", 1.5, length=8),
        Row("busy-long", "1 ms steps beside a busy process", 1.5, length=8),
        Row("twin-short", "20 µs steps in two processes at once", TIE, length=8),
        Row("twin-long", "1 ms steps in two processes at once", TIE, length=8),
        Row("quota-short", "20 µs steps with a quota of half the cores", TIE, length=40, quota=0.5),
        Row("quota-long", "1 ms steps with a quota of half the cores", TIE, length=40, quota=0.5),
        Row("start-only", "whole run that only asks for the team's size", 1, whole_process=True),
        Row("start-region", "whole run with one region", 1, whole_process=True),
        Row("memory-thread", "memory for a thread", TIE, unit="B"),
        Row("memory-task", "memory for a waiting task", TIE, unit="B"),
    ],
)
