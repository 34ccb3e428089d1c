import os

import pytest

from lmcourse.models.threads import usable_cores

V1 = "sys/fs/cgroup/cpu/cpu.cfs_{}_us"


@pytest.mark.parametrize(
    ("files", "cores"),
    [
        ({}, 64),
        ({"sys/fs/cgroup/cpu.max": "max 100000\n"}, 64),
        ({"sys/fs/cgroup/cpu.max": "250000 100000\n"}, 2),
        ({"sys/fs/cgroup/cpu.max": "50000 100000\n"}, 1),
        ({"sys/fs/cgroup/cpu.max": "nonsense"}, 64),
        ({V1.format("quota"): "400000\n", V1.format("period"): "100000\n"}, 4),
        ({V1.format("quota"): "-1\n", V1.format("period"): "100000\n"}, 64),
        (
            {
                "proc/self/cgroup": "0::/hub/s001\n",
                "sys/fs/cgroup/hub/cpu.max": "300000 100000",
                "sys/fs/cgroup/hub/s001/cpu.max": "800000 100000",
            },
            3,
        ),
    ],
)
def test_quotas(tmp_path, monkeypatch, files, cores):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(64), raising=False)
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    assert usable_cores(tmp_path) == cores
