"""The ratios and their mean follow from the samples."""

import json
import math
import sys
from pathlib import Path

result = json.loads(Path(sys.argv[1]).read_text())["tables"][0]["compilers"]["gcc"]
first, second = (row["samples_ns"]["libgomp"][0] / row["samples_ns"]["heddle"][0] for row in result["rows"])
assert [row["ratio"] for row in result["rows"]] == [first, second]
assert math.isclose(result["geometric_mean"], math.sqrt(first * second))
