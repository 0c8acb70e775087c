"""Heddle's readers do not hold up a program that is recording. Another reader does, and the program says so."""

import os
import sqlite3
import subprocess
import sys

HEDDLE = os.environ["TEST_HEDDLE"]
piped = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}


def advance(launches):
    program.stdin.write("\n" * launches)
    program.stdin.flush()


def expect_finished(launches):
    for _ in range(launches):
        line = program.stdout.readline()
        assert line.startswith("finished"), line


settings = {**os.environ, "HEDDLE_RECORD": "live.heddle"}
with subprocess.Popen([sys.argv[1], "100", "step"], env=settings, stdin=subprocess.PIPE, **piped) as program:
    try:
        advance(2)
        expect_finished(3)
        # It has far more to say than a pipe takes, so it stays in the middle of its work.
        with subprocess.Popen([HEDDLE, "diff", "live.heddle", "--launch", "3", "--raw"], **piped) as reader:
            assert "still being written" in reader.stdout.readline()
            lines = [reader.stdout.readline()]
            advance(5)
            expect_finished(5)
            assert reader.poll() is None
            lines += reader.stdout.readlines()
        again = subprocess.run([HEDDLE, "diff", "live.heddle", "--launch", "3", "--raw"], check=False, **piped)
        assert reader.returncode == 1 and again.stdout.splitlines(keepends=True)[1:] == lines

        # While launches come, each reader sees a whole recording.
        advance(30)
        for command in (["inspect"], ["replay", "--verify"], ["inspect"]):
            subprocess.run([HEDDLE, *command, "live.heddle"], check=True, timeout=60)
        expect_finished(30)

        other = sqlite3.connect("live.heddle", timeout=30)
        other.execute("BEGIN")
        other.execute("SELECT count(*) FROM launch").fetchall()
        advance(1)
        assert "no longer being read" in program.stdout.readline()
        other.close()
        expect_finished(1)
    finally:
        program.kill()
