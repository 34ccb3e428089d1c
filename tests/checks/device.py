"""Where the contract's networks are trained. CI has only the CPU."""

import os

DEVICE = os.environ.get("LMCOURSE_TEST_DEVICE", "cpu")
