"""A stalled machine, a damaged file or one odd submission costs nobody a mark."""

import io
import json
import signal
import sys
import time
import zipfile
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest
from nbformat.v4 import new_code_cell

from lmcourse.cli import main
from lmcourse.teach.grading.folder import claimed
from tests.teach.grading import classroom
from tests.teach.grading.classroom import (
    RIGHT,
    answered,
    arguments,
    by_hand,
    download,
    read_grades,
    rows_in,
    save,
)

pytestmark = pytest.mark.slow


@pytest.mark.skipif(sys.platform == "win32", reason="It sends POSIX signals.")
@pytest.mark.parametrize(("sent", "times"), [("SIGSTOP", 1), ("SIGKILL", 1), ("SIGSTOP", 2)])
def test_a_paused_or_killed_answer_is_run_again(source, blank, tmp_path, sent, times):
    """The answer says who it is and waits, until it has been dealt with so many times."""
    (seen := tmp_path / "seen").mkdir()
    waits = f"import os, time\nif len(os.listdir({str(seen)!r})) < {times}:\n"
    waits += f"    os.mkdir(f'{seen}/{{os.getpid()}}'), time.sleep(999)\n"
    code = "def double(x):\n    " + waits.replace("\n", "\n    ") + "return 2 * x"
    save(answered(blank, code), tmp_path / "class/s001.ipynb")
    out = tmp_path / "out"
    command = arguments(source, tmp_path / "class", out, "--timeout", 3, "--uncontained")
    with ThreadPoolExecutor() as pool:
        grading, dealt = pool.submit(main, command), set()
        while not grading.done():
            for worker in set(seen.iterdir()) - dealt:
                psutil.Process(int(worker.name)).send_signal(getattr(signal, sent))
                dealt.add(worker)
            time.sleep(0.05)
    row = rows_in(out)["s001"]
    assert (grading.result(), len(dealt)) == (0, times)
    if times == 2:
        assert (row.total, row.holds) == (35, ["q1 waited too long"])
        assert main(command) == 0
    assert [read_grades(out)["s001"][c] for c in ("total", "status")] == ["75", "needs marking: q3"]


def test_a_slow_answer_is_charged_only_for_its_own_time(source, blank, tmp_path):
    """It takes longer than its limit by the clock, but neither computes nor waits for so long."""
    code = "import time\ntime.sleep(2.5)\nend = time.process_time() + 2.5\n"
    code += f"while time.process_time() < end: pass\n{RIGHT}"
    save(answered(blank, code), tmp_path / "class/s001.ipynb")
    assert main(arguments(source, tmp_path / "class", tmp_path / "out", "--timeout", 4.5)) == 0
    assert rows_in(tmp_path / "out")["s001"].status == "needs marking: q3"


def test_no_odd_submission_stops_the_class(grade, blank, tmp_path):
    long, crowded = answered(blank), answered(blank)
    long.cells[1].source += "\nx = " + " + ".join(["1"] * 400)
    crowded.cells += [new_code_cell("1")] * 2000
    with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_LZMA) as archive:
        archive.writestr("hw1.ipynb", json.dumps(answered(blank)))
    broken = packed.getvalue()[:60] + bytes(40) + packed.getvalue()[100:]
    files = {"s001.ipynb": answered(blank), "s002.ipynb": long, "s003.zip": broken}
    files |= {"s004.ipynb": crowded, "s005.ipynb": b'{"cells": ' + b"[" * 10**5}
    files["s006.ipynb"] = answered(blank, essay="> " * 5000 + "$" + "{" * 5000 + "$ \ud800")
    for _ in range(2):
        grades = grade(download(tmp_path / "A.zip", files))
        assert [row["total"] for row in grades.values()] == ["75", "", "", "", "", "75"]
        assert sum(row["status"].startswith("not graded") for row in grades.values()) == 4


@pytest.mark.parametrize(
    "pattern",
    ["attempts/files/*", "attempts/downloads/*", "records/*", "autograded/*/*/*", "source/*/*"],
)
def test_a_file_cut_short_is_named_and_then_mended(grade, blank, tmp_path, capsys, pattern):
    grade(work := download(tmp_path / "A.zip", {"s001.ipynb": answered(blank)}))
    by_hand(out := tmp_path / "out", "s001", "q3", 20)
    [path] = (out / "nbgrader").glob(pattern)
    path.write_bytes(path.read_bytes()[:100])
    (tmp_path / "in.csv").write_text("Student,ID,SIS Login ID,Section,HW1 (9)\nA,1,s001,,")
    words = ["export", out, "--canvas", tmp_path / "in.csv", "--out", tmp_path / "up"]
    main(["homework", *map(str, words)])
    assert str(path) in "".join(capsys.readouterr())
    assert not any("95" in table.read_text() for table in tmp_path.glob("up/*.csv"))
    assert [grade(work)["s001"][column] for column in ("total", "status")] == ["95", "ok"]


@pytest.mark.parametrize("name", ["class.json", "assignment.json"])
def test_a_lost_record_that_no_download_can_mend_is_named(
    grade, source, blank, tmp_path, capsys, name
):
    grade(work := download(tmp_path / "A.zip", {"s001.ipynb": answered(blank)}))
    by_hand(out := tmp_path / "out", "s001", "q3", 20)
    (out / "nbgrader" / name).unlink()
    before = classroom.contents_of(out)
    assert (main(arguments(source, work, out)), name in capsys.readouterr().err) == (2, True)
    assert classroom.contents_of(out) == before


def test_one_command_has_the_folder_but_marking_goes_on(grade, source, blank, tmp_path, capsys):
    grade(work := download(tmp_path / "A.zip", {"s001.ipynb": answered(blank)}))
    with claimed(out := tmp_path / "out"), ThreadPoolExecutor() as pool:
        assert pool.submit(main, arguments(source, work, out)).result() == 2
        pool.submit(by_hand, out, "s001", "q3", 20).result()
    assert "Another command is at work" in capsys.readouterr().err
    assert grade(work)["s001"]["total"] == "95"
