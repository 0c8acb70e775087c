from table import TIE, Row, Table, host_contests

TABLE = Table(
    name="regions",
    title="Regions",
    contests=host_contests("regions"),
    sweeps=True,
    rows=[
        Row("many-variables", "region that shares 12 variables", TIE),
        Row("changing-size", "regions with and without one thread more, in turn", TIE),
        Row("nested-in-one", "active region inside a team of one", TIE),
        Row("nested-in-two", "active regions of two or more inside a team of two", TIE),
        Row("host-teams", "host teams with a reduction", TIE),
        Row("masked", "masked and a barrier", TIE),
        Row("single-nowait", "single with nowait", TIE),
        Row("copyprivate-small", "copyprivate of 8 bytes", TIE),
        Row("copyprivate-large", "copyprivate of 32 KiB", TIE),
        Row("copyin", "region with copyin", TIE),
        Row("cancel", "region with a cancelled loop", TIE, environment={"OMP_CANCELLATION": "true"}),
    ],
)
