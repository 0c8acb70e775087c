# ruff: noqa: F821  (lit provides `config`)
"""Substitutions for tests that are whole programs. docs/testing.md lists them."""

import os

import lit.formats

config.name = "heddle"
config.test_format = lit.formats.ShTest(execute_external=True)
config.suffixes = [".c", ".cpp", ".f90", ".test"]
config.excludes = ["support", "unit", "Inputs"]
config.test_source_root = os.path.dirname(__file__)
config.test_exec_root = os.path.join(config.build_dir, "tests")
config.environment["PATH"] = os.pathsep.join([config.llvm_bin_dir, config.environment["PATH"]])
config.recursiveExpansionLimit = 4

support = os.path.join(config.test_source_root, "support")
aliases = os.path.join(config.build_dir, "lib", "heddle", "aliases")
config.substitutions += [
    ("%build-dir", config.build_dir),
    ("%heddle", "timeout 60 " + os.path.join(config.build_dir, "bin", "heddle")),
    ("%run", f"env LD_LIBRARY_PATH={aliases} timeout 60"),
]
for name, path in config.compilers.items():
    config.substitutions.append((f"%{name}", f"{path} -fopenmp -I{support}"))
    if not path.endswith("NOTFOUND"):
        config.available_features.add(name)
