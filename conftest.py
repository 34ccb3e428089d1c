pytest_plugins = ["tests.checks.fresh", "tests.checks.needs"]
