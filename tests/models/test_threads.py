import os
import subprocess
import sys


def test_the_cores_are_those_that_the_process_is_allowed():
    code = "from lmcourse.models.threads import usable_cores; print(usable_cores())"
    limited = os.environ | {"LOKY_MAX_CPU_COUNT": "1"}  # joblib treats this as it does a quota.
    assert subprocess.check_output([sys.executable, "-c", code], env=limited, text=True) == "1\n"
