"""Checks the files that commands.test has written."""

import json
from pathlib import Path


def read(name):
    return json.loads(Path(f"{name}.json").read_text())


listing = read("list")
assert listing["complete"] is True and listing["format"] == 1
assert [launch["kernel"] for launch in listing["launches"]] == ["advance:17"] * 5 + ["total:26"]

one = read("one")
assert {"name": "step", "value": "2", "type": "int", "variable": None} in one["arguments"]
assert sum(variable["changed_bytes"] for variable in one["variables"]) == one["launch"]["changed_bytes"] > 0

heat = next(variable for variable in read("changed")["variables"] if variable["name"] == "heat")
assert heat["differing"] == 10
assert heat["first"][0] == {"element": "heat[20]", "offset": 160, "before": "20", "after": "20.333333333333332"}

part = read("part")
assert (part["equal_launches"], part["parting"]["launch"]["number"], part["parting"]["stage"]) == (3, 4, "input")

assert [replay["trials"][0]["verdict"] for replay in read("replay")["replays"]] == ["mismatch"] * 2
