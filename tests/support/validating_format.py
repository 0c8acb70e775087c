"""The format of every lit test: its script runs as it is, and then again under the OMPT tool in tests/validator."""

import copy
import os
import tempfile

import lit.formats
import lit.Test

PLAIN = "plain"
VALIDATED = "validated"


class ValidatingFormat(lit.formats.ShTest):
    def __init__(self, validator, exceptions):
        """`exceptions` gives the only pass of some folders and files. Without a validator, all is plain."""
        super().__init__(execute_external=True)
        self.validator = validator
        self.exceptions = exceptions

    def execute(self, test, lit_config):
        only = self.exceptions.get("/".join(test.path_in_suite)) or self.exceptions.get(test.path_in_suite[0])
        if only == PLAIN or not os.path.exists(self.validator):
            return self.execute_with({}, test, lit_config)
        if only == VALIDATED:
            return self.execute_validated({}, test, lit_config)
        with tempfile.TemporaryDirectory(prefix="heddle-builds-") as builds:
            result = self.execute_with({"TEST_BUILDS": builds}, test, lit_config)
            if result.code != lit.Test.PASS:
                return result
            return self.execute_validated({"TEST_BUILDS": builds}, test, lit_config)

    def execute_with(self, variables, test, lit_config):
        test = copy.copy(test)
        test.config = copy.copy(test.config)
        test.config.environment = test.config.environment | variables
        return super().execute(test, lit_config)

    def execute_validated(self, variables, test, lit_config):
        with tempfile.NamedTemporaryFile("r", prefix="heddle-validator-") as log:
            variables = variables | {"OMP_TOOL_LIBRARIES": self.validator, "VALIDATOR_LOG": log.name}
            result = self.execute_with(variables, test, lit_config)
            lines = log.read().splitlines()
        # The script may have expected that program to fail, or have hidden its output.
        faults = [line for line in lines if line != "started"]
        if faults:
            result.code = lit.Test.FAIL
        result.output = "\n".join(["Under the OMPT validator:", *faults, result.output])
        if lit_config.params.get("count"):
            result.addMetric("validated processes", lit.Test.IntMetricValue(lines.count("started")))
        return result
