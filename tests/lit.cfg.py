# ruff: noqa: F821  (lit provides `config`)
"""Substitutions for tests that are whole programs. docs/testing.md lists them."""

import os
import re
import shlex
import sys

support = os.path.join(os.path.dirname(__file__), "support")
sys.dont_write_bytecode = True
sys.path.append(support)
from validating_format import PLAIN, VALIDATED, ValidatingFormat  # noqa: E402

# Each test runs with no tool and then under the OMPT validator. These folders and files have only one of the passes.
EXCEPTIONS = {
    # A process has one tool, and these bring their own.
    **dict.fromkeys(["cuda/times.c", "mpi", "profile", "tools", "validator/faults.c"], PLAIN),
    # These are about the build, the loader, sanitizers and failing allocations.
    **dict.fromkeys(["command", "dev", "faults", "fuzz", "install", "limits", "stress"], PLAIN),
    # These are about what happens inside kernels, where a tool changes nothing, and most of their time goes to PTX.
    "gpu": VALIDATED,
}

config.name = "heddle"
config.test_format = ValidatingFormat(os.path.join(config.build_dir, "tests", "validator", "validator.so"), EXCEPTIONS)
config.suffixes = [".c", ".cpp", ".f90", ".test"]
config.excludes = ["support", "unit", "model", "Inputs"]
config.test_source_root = os.path.dirname(__file__)
config.test_exec_root = os.path.join(config.build_dir, "tests")
config.environment["PATH"] = os.pathsep.join([config.llvm_bin_dir, config.environment["PATH"]])
config.recursiveExpansionLimit = 4

heddle = os.path.join(config.build_dir, "bin", "heddle")
build_once = f"bash {shlex.quote(os.path.join(support, 'build-once'))}"
config.substitutions += [
    *[
        (re.escape(f"%heddle {name} "), f"{build_once} timeout 60 {shlex.quote(heddle)} {name} ")
        for name in ("cc", "c++", "fc")
    ],
    ("%build-dir", config.build_dir),
    ("%check-everywhere", f"bash {shlex.quote(os.path.join(support, 'check-everywhere'))} %s %t"),
    ("%heddle", f"timeout 60 {shlex.quote(heddle)}"),
    ("%run", "%heddle run --"),
]
config.environment["TEST_HEDDLE"] = heddle
for name, path in config.compilers.items():
    config.substitutions.append((f"%{name}", f"{build_once} {path} -fopenmp -I{shlex.quote(support)}"))
    if not path.endswith("NOTFOUND"):
        config.available_features.add(name)
        config.environment[f"TEST_{name.upper()}"] = path
