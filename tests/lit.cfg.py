# ruff: noqa: F821  (lit provides `config`)
"""Substitutions for tests that are whole programs. docs/testing.md lists them."""

import os
import shlex

import lit.formats

config.name = "heddle"
config.test_format = lit.formats.ShTest(execute_external=True)
config.suffixes = [".c", ".cpp", ".f90", ".test"]
config.excludes = ["support", "unit", "model", "Inputs"]
config.test_source_root = os.path.dirname(__file__)
config.test_exec_root = os.path.join(config.build_dir, "tests")
config.environment["PATH"] = os.pathsep.join([config.llvm_bin_dir, config.environment["PATH"]])
config.recursiveExpansionLimit = 4

support = os.path.join(config.test_source_root, "support")
heddle = os.path.join(config.build_dir, "bin", "heddle")
config.substitutions += [
    ("%build-dir", config.build_dir),
    ("%check-everywhere", f"bash {shlex.quote(os.path.join(support, 'check-everywhere'))} %s %t"),
    ("%heddle", f"timeout 60 {shlex.quote(heddle)}"),
    ("%run", "%heddle run --"),
    ("%validated", f"bash {shlex.quote(os.path.join(support, 'validated'))}"),
]
config.environment["TEST_HEDDLE"] = heddle
for name, path in config.compilers.items():
    config.substitutions.append((f"%{name}", f"{path} -fopenmp -I{shlex.quote(support)}"))
    if not path.endswith("NOTFOUND"):
        config.available_features.add(name)
        config.environment[f"TEST_{name.upper()}"] = path
