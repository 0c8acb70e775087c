from table import TIE, Row, Table, host_contests

TABLE = Table(
    name="routines",
    title="Locks and routines",
    contests=host_contests("routines"),
    sweeps=True,
    rows=[
        Row("own-lock", "set and unset a lock of one's own", TIE),
        Row("tested-lock", "make, test, unset and destroy a lock", TIE),
        Row("shared-lock", "contended lock", TIE),
        Row("lock-with-work", "lock held for a quarter of 0.4 µs", TIE),
        Row("lock-held-long", "lock held for half of 20 µs", TIE),
        Row("own-nest-lock", "nest lock of one's own, twice", TIE),
        Row("shared-nest-lock", "contended nest lock, twice", TIE),
        Row("allocate-small", "`omp_alloc` and `omp_free`, 48 bytes", TIE),
        Row("allocate-large", "the same, 1 MiB", TIE),
        Row("allocate-pool", "the same, 2,000 bytes from an aligned pool", TIE),
        Row("thread-num", "`omp_get_thread_num`", TIE),
        Row("num-threads", "`omp_get_num_threads`", TIE),
        Row("max-threads", "`omp_get_max_threads`", TIE),
        Row("in-parallel", "`omp_in_parallel`", TIE),
        Row("num-procs", "`omp_get_num_procs`", TIE),
        Row("set-num-threads", "`omp_set_num_threads`", TIE),
        Row("wtime", "`omp_get_wtime`", TIE),
    ],
)
