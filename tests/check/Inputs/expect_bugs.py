"""usage: expect_bugs.py SOURCE PROGRAM LEVELS [OPTION...]

Runs each case that SOURCE marks with a comment such as `// CASE [LEVEL] KIND: TEXT`, if LEVELS has that level. The
check must find just that one bug, at the comment's line, with TEXT in its report.
"""

import os
import re
import subprocess
import sys
from pathlib import Path

MARK = re.compile(r"(?://|!) (\w+) \[([\w,]+)\] ([a-z-]+): (.*)")

source, program, levels, *options = sys.argv[1:]
cases = [
    (number, *mark.groups())
    for number, line in enumerate(Path(source).read_text().splitlines(), start=1)
    if (mark := MARK.search(line)) and set(mark[2].split(",")) & set(levels.split(","))
]
if "TEST_SANITIZED" in os.environ:  # The checker knows the heap of glibc's malloc alone.
    cases = [case for case in cases if case[1] not in ("host_freed", "long_for_heap")]
failures = [] if cases else ["no case is marked for these levels"]
for number, case, _, kind, text in cases:
    command = [os.environ["TEST_HEDDLE"], "check", *options, "--", program, case]
    run = subprocess.run(command, capture_output=True, text=True, timeout=60, check=False)
    reports = re.findall(r"^heddle: (?:error|warning): ([a-z-]+): (.*\n(?:  .*\n)*)", run.stderr, re.MULTILINE)
    report = reports[0][1] if reports else ""
    line = re.search(rf"{re.escape(Path(source).name)}:(\d+)", report)
    problems = {
        "kinds": [each for each, _ in reports] != [kind],
        "line": kind != "device-lost" and (line is None or int(line[1]) != number),
        "text": text.strip() not in report,
        "status": run.returncode != (0 if kind == "leak" else 66),
        "frames": re.search(r"libomp|device-helper|check\.so|__kmpc|__tgt|omp_outlined|_QQmain", report) is not None,
    }
    if wrong := [name for name, is_wrong in problems.items() if is_wrong]:
        failures.append(
            f"{case} (line {number}, {kind}): wrong {', '.join(wrong)}; status {run.returncode}\n{run.stderr}"
        )
print(f"{len(cases)} cases")
sys.exit("\n".join(failures) if failures else 0)
