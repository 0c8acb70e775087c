"""usage: kills.py ROUNDS CHURN

Kills a recording program at random moments. Each launch that it had finished must be in the file, and must replay.
"""

import json
import os
import random
import subprocess
import sys
import time
from pathlib import Path

generator = random.Random(1)
journals = 0
for number in range(int(sys.argv[1])):
    file = Path(f"killed-{number}.heddle")
    environment = {**os.environ, "HEDDLE_RECORD": str(file)}
    with subprocess.Popen([sys.argv[2], "200"], env=environment, stdout=subprocess.PIPE) as program:
        program.stdout.readline()
        time.sleep(generator.uniform(0, 0.008))
        program.kill()
        finished = 1 + len(program.stdout.readlines())
    journals += Path(f"{file}-journal").exists()

    command = [os.environ["TEST_HEDDLE"], "replay", file, "--verify", "--json"]
    done = subprocess.run(command, capture_output=True, text=True, timeout=60, check=True)
    verdicts = [replay["trials"][0]["verdict"] for replay in json.loads(done.stdout)["replays"]]
    assert verdicts[:finished] == ["verified"] * finished, (finished, verdicts)
    assert verdicts[finished:] in ([], ["verified"], ["no-output"]), (finished, verdicts)
    assert "was cut off" in done.stderr or finished == 200
    file.unlink()
print(f"{journals} of the kills came inside a transaction")
