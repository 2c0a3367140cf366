"""The real screen in a pseudo-terminal of 160×45, and the log of its paints."""

from __future__ import annotations

import os
import pty
import subprocess
import sys
import termios
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple, Self

import psutil

from benchmarks.corpus import Corpus


class Paint(NamedTuple):
    at: float
    requests: float
    loading: float
    cursor: float


class Terminal:
    def __init__(self, corpus: Corpus, *arguments: str) -> None:
        self._log = corpus.home / "paints"
        self._log.write_text("")
        self._master, slave = pty.openpty()
        termios.tcsetwinsize(slave, (45, 160))
        command = [sys.executable, str(Path(__file__).with_name("probe.py")), str(self._log), *arguments]
        self.started = time.monotonic()
        self._child = subprocess.Popen(
            command, stdin=slave, stdout=slave, stderr=slave, cwd=corpus.project, env=corpus.env
        )
        self.process = psutil.Process(self._child.pid)
        os.close(slave)
        threading.Thread(target=self._drain, daemon=True).start()

    def _drain(self) -> None:
        with suppress(OSError):
            while os.read(self._master, 1 << 16):
                pass
        os.close(self._master)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        """Quit as a user does, so that whatever is saved at the end is there the next time."""
        with suppress(OSError, subprocess.TimeoutExpired):
            self.press("\x03\x11")  # agenttop quits on the first, a bare app on the second.
            self._child.wait(10)
        self._child.kill()
        self._child.wait()

    def paints(self) -> list[Paint]:
        return [Paint(*map(float, line.split())) for line in self._log.read_text().split("\n")[:-1]]

    def wait_for(self, wanted: Callable[[Paint], object]) -> Paint:
        for _ in range(2400):
            if found := next(filter(wanted, self.paints()), None):
                return found
            if self._child.poll() is not None:
                break
            time.sleep(0.05)
        raise TimeoutError("the screen never showed it")

    def loaded(self) -> Paint:
        return self.wait_for(lambda paint: not paint.loading)

    def press(self, key: str) -> float:
        at = time.monotonic()
        os.write(self._master, key.encode())
        return at

    def megabytes(self) -> float:
        return self.process.memory_info().rss / 1e6
