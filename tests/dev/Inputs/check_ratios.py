"""The ratios and their mean follow from the samples."""

import json
import math
import sys
from pathlib import Path

result = json.loads(Path(sys.argv[1]).read_text())["tables"][0]["compilers"]["gcc"]
ratios = [row["samples"]["libgomp"][0] / row["samples"]["heddle"][0] for row in result["rows"]]
assert [row["ratio"] for row in result["rows"]] == ratios
assert [row["threads"] for row in result["rows"]] == [2, 2, 1, 1]
assert math.isclose(result["geometric_mean"], math.sqrt(ratios[0] * ratios[1]))
