// Times the rows of rows.f90.
#include "../harness.h"

#include "../spread.h"

long region(long), reduction(long), array_reduction(long), dynamic_short(long), dynamic_long(long), guided(long),
    ordered(long), workshare(long), copyprivate(long), task_tree(long), task_chain(long), lock(long),
    threadprivate(long), thread_num(long);

static const struct Row kRows[] = {
    {"parallel", region},
    {"reduction", reduction},
    {"array-long", array_reduction},
    {"dynamic-short", dynamic_short},
    {"dynamic-long", dynamic_long},
    {"guided-long", guided},
    {"ordered-dynamic", ordered},
    {"workshare", workshare},
    {"copyprivate-small", copyprivate},
    {"recursive-tasks", task_tree},
    {"chain-long", task_chain},
    {"own-lock", lock},
    {"threadprivate", threadprivate},
    {"thread-num", thread_num},
};

BENCH_MAIN_ON_SPREAD_TEAM(kRows)
