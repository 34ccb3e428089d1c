"""Starting a worker, and stopping it when it has had its time."""

import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import mkdtemp
from threading import Event, Thread
from typing import Any

import psutil

from lmcourse.teach.grading.apart.asking import Asking
from lmcourse.teach.grading.apart.link import LinkError
from lmcourse.teach.grading.sandbox import Sandbox

TIMEOUT, DIED, MEMORY = "ran too long", "killed its process", "ran out of memory"
CROWD = "started too many processes"
WAITED, KILLED = "waited too long", "was killed"  # The machine may be to blame for these two.
_TICK, _MOST_PROCESSES, _PATIENCE = 0.2, 64, 120
_SLOWEST = 20  # A worker that gets less than this part of a core is taken to be waiting.


class MachineError(Exception):
    """The grader's machine failed, which is no fault of a student's."""


class StoppedError(Exception):
    """Why a worker is no more."""


class Worker:
    """This Python, on one thread, in an empty folder below the current one."""

    def __init__(self, sandbox: Sandbox, memory: int, given: dict[str, Any]) -> None:
        walls, options = sandbox.prepare(Path(mkdtemp(dir=Path.cwd())))
        start = f"from lmcourse.teach.grading.apart.worker import main; main({memory})"
        pipes: dict[str, Any] = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
        self.process = psutil.Popen([*walls, sys.executable, "-c", start], **pipes, **options)
        self.link, self.trouble = Asking(self.process.stdout, self.process.stdin, given), ""
        try:
            with self.within(_PATIENCE):
                self.link.call(int)
        except StoppedError as error:
            said = self.process.stderr.read().decode(errors="replace").strip().splitlines()
            raise MachineError(f"Python did not start: {(said or [error])[-1]}") from error

    def seconds(self) -> float:
        """The processor time that it and all its children have used."""
        total = 0.0
        for process in family(self.process):
            with suppress(psutil.Error):
                total += sum(process.cpu_times()[:4])
        return total

    @contextmanager
    def within(self, seconds: float) -> Iterator[None]:
        """Raise a `StoppedError` if this takes more processor time, or waits for as long."""
        done = Event()
        watcher = Thread(target=self._watch, args=(seconds, done), daemon=True)
        watcher.start()
        self.link.is_open = True
        try:
            try:
                yield
            finally:
                self.link.is_open = False
                done.set()
                watcher.join()
        except MemoryError:
            self.trouble = MEMORY
        except LinkError:
            with suppress(psutil.Error):  # The system kills for memory. bubblewrap reports 137.
                if self.process.wait(1) in (-9, 137):
                    self.trouble = self.trouble or KILLED
            self.trouble = self.trouble or DIED
        if self.trouble:
            kill(self.process)
            raise StoppedError(self.trouble)

    def _watch(self, seconds: float, done: Event) -> None:
        """Ticks are counted, and not read off a clock, so a machine that sleeps adds none."""

        def used() -> float:
            return self.seconds() + time.process_time() - time.thread_time()

        began = last = used()
        waited = passed = 0.0
        while not done.wait(_TICK):
            processes, now = family(self.process), used()
            if now - last < _TICK / 4 and not any(map(_is_running, [*processes, psutil.Process()])):
                waited += _TICK
            last, passed = now, passed + _TICK
            over = {
                TIMEOUT: now - began > seconds,
                WAITED: max(waited, passed / _SLOWEST) > seconds,
            }
            over[CROWD] = len(processes) > _MOST_PROCESSES
            if reasons := [reason for reason, is_over in over.items() if is_over]:
                self.trouble = reasons[0]
                kill(self.process)
                return


def _is_running(process: psutil.Process) -> bool:
    """Or ready to, as on a machine that is busy with other things."""
    with suppress(psutil.Error):
        return bool(process.status() == psutil.STATUS_RUNNING)
    return False


def family(process: psutil.Process) -> list[psutil.Process]:
    """A process and its descendants."""
    with suppress(psutil.Error):
        return [process, *process.children(recursive=True)]
    return []


def kill(process: psutil.Process) -> None:
    """And its descendants."""
    for member in family(process):
        with suppress(psutil.Error):
            member.kill()
