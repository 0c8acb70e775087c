"""usage: damage.py ROUNDS RECORDING [SEED]

Spoils a recording in many ways. Each reader must then refuse it with status 2, or print just what it did before.
"""

import os
import random
import resource
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

ROUNDS, ORIGINAL = int(sys.argv[1]), Path(sys.argv[2]).read_bytes()
VICTIM = Path("victim.heddle")
READERS = [["inspect"], ["inspect", "--launch", "2"], ["diff", "--launch", "2"], ["diff", "whole.heddle"]]
generator = random.Random(int(sys.argv[3]) if len(sys.argv) > 3 else 1)
if "TEST_SANITIZED" not in os.environ:  # A sanitizer reserves terabytes.
    resource.setrlimit(resource.RLIMIT_AS, (1 << 30, 1 << 30))


def read(reader):
    command = [os.environ["TEST_HEDDLE"], reader[0], VICTIM, *reader[1:]]
    done = subprocess.run(command, capture_output=True, timeout=20, check=False)
    return done.returncode, done.stdout, done.stderr.decode(errors="replace")


def expect_refusal(words):
    status, _, error = read(["inspect"])
    assert status == 2 and words in error, (words, status, error)


def count_refusals(what):
    refusals = 0
    for reader, before in zip(READERS, EXPECTED, strict=True):
        status, output, error = read(reader)
        refusals += status == 2
        assert (status == 2 and "victim.heddle" in error) or (status, output) == before, (what, reader, status, error)
    return refusals


def edit(statement):
    VICTIM.write_bytes(ORIGINAL)
    with closing(sqlite3.connect(VICTIM)) as database, database:
        database.execute(statement)


Path("whole.heddle").write_bytes(ORIGINAL)
VICTIM.write_bytes(ORIGINAL)
EXPECTED = [read(reader)[:2] for reader in READERS]
assert [status for status, _ in EXPECTED] == [0, 0, 1, 0]

for content, words in [
    (b"", "it is empty"),
    (b"some text\n" * 100, "not a Heddle recording"),
    (ORIGINAL[:40], "truncated"),
    (ORIGINAL[:-1], "truncated"),
    (ORIGINAL[: len(ORIGINAL) // 2], "truncated"),
]:
    VICTIM.write_bytes(content)
    expect_refusal(words)
for statement, words in [
    ("PRAGMA application_id = 7", "not a Heddle recording"),
    ("PRAGMA user_version = 2", "format version 2"),
    ("CREATE VIEW extra AS SELECT 1", "not those of a recording"),
    ("UPDATE region SET size = 1 << 60", "fails its checksum"),
]:
    edit(statement)
    expect_refusal(words)

# Rows that have vanished leave every checksum right.
for rows in [
    "header",
    "code",
    "type",
    "kernel",
    "region WHERE id = 2",
    "launch WHERE number = 2",
    "result WHERE launch = 2",
    "argument WHERE launch = 2 AND position = 0",
    "piece WHERE id = 2",
    "version WHERE step = 5",
]:
    edit(f"DELETE FROM {rows}")
    assert count_refusals(rows) > 0, rows

# Most of a small file is empty pages, so aim at what is not.
TARGETS = [offset for offset, byte in enumerate(ORIGINAL) if byte != 0]
refused = 0
for number in range(ROUNDS):
    spoiled = bytearray(ORIGINAL)
    for _ in range(generator.choice([1, 1, 4])):
        page = generator.randrange(len(ORIGINAL)) // 8192 * 8192
        at = generator.choice(
            [generator.choice(TARGETS), page + generator.randrange(24), page + 8191 - generator.randrange(200)]
        )
        size = min(generator.choice([1, 1, 2, 8, 600]), len(spoiled) - at)
        source = generator.randrange(len(ORIGINAL) - size)
        spoiled[at : at + size] = generator.choice(
            [generator.randbytes(size), b"\xff" * size, ORIGINAL[source : source + size]]
        )
    VICTIM.write_bytes(spoiled)
    refused += count_refusals(f"round {number}") > 0
print(f"{refused} of {ROUNDS} damaged files were refused, and the rest read as before")
assert refused > ROUNDS // 4
