"""A program that a reader of its recording holds up says so, and then goes on."""

import os
import sqlite3
import subprocess
import sys

settings = {**os.environ, "HEDDLE_RECORD": "live.heddle"}
with subprocess.Popen(
    [sys.argv[1], "1000000"], env=settings, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
) as program:
    try:
        assert program.stdout.readline() == "finished 1\n"
        reader = sqlite3.connect("live.heddle", timeout=30)
        reader.execute("BEGIN")
        reader.execute("SELECT count(*) FROM launch").fetchall()
        assert any("no longer being read" in line for line in program.stdout)
        reader.close()
        assert program.stdout.readline().startswith("finished")
    finally:
        program.kill()
