pytest_plugins = ["tests.checks.browser", "tests.checks.fresh", "tests.checks.needs"]
