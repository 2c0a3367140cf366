"""The real program, when its terminal, its output or its disk fails it."""

import os
import select
import signal
import subprocess
import sys
import time

import psutil
import pytest

from agenttop.folders import preferences_folder

pty, resource, termios = (
    pytest.importorskip(name, reason="Windows has no pty") for name in ("pty", "resource", "termios")
)
AGENTTOP = [sys.executable, "-m", "agenttop"]
GIVEN_BACK = (b"\x1b[?1049l", b"\x1b[?1000l", b"\x1b[?25h")  # The usual screen, no mouse reports, a cursor.
linux = pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full and prlimit")


def no_room():
    resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))


class Terminal:
    def __init__(self, stage, *words, size=(24, 80), full=False, stderr=None, **env):
        def prepare():
            for number in (signal.SIGINT, signal.SIGQUIT, signal.SIGHUP):
                signal.signal(number, signal.SIG_DFL)  # A shell's background jobs inherit them ignored.
            if full:
                no_room()

        self.master, self.slave = pty.openpty()
        termios.tcsetwinsize(self.slave, size)
        self.modes, self.seen = termios.tcgetattr(self.slave), b""
        self.temporary = stage.home / "tmp"
        self.temporary.mkdir()
        self.child = subprocess.Popen(
            [*AGENTTOP, *words],
            stdin=self.slave,
            stdout=self.slave,
            stderr=stderr or self.slave,
            cwd=stage.project,
            env={**os.environ, "TERM": "xterm", "TMPDIR": str(self.temporary), **env},
            preexec_fn=prepare,
            process_group=0,  # The group of a CI runner may be one that ctrl+z cannot stop.
        )

    def read_until(self, condition, seconds=30):
        deadline = time.monotonic() + seconds
        while time.monotonic() < deadline:
            is_met = condition()
            if select.select([self.master], [], [], 0.05)[0]:
                self.seen += os.read(self.master, 1 << 16)
            elif is_met:
                return True
        return condition()

    def shows(self, text):
        assert self.read_until(lambda: text in self.seen), self.seen[-2000:]

    def press(self, keys):
        self.seen = b""
        os.write(self.master, keys)

    def hang_up(self):
        os.close(self.master)
        self.master = os.open(os.devnull, os.O_RDONLY)

    def ends_cleanly_with(self):
        assert self.read_until(lambda: self.child.poll() is not None)
        assert [code for code in GIVEN_BACK if code not in self.seen] == []
        assert b"Traceback" not in self.seen
        modes = termios.tcgetattr(self.slave)
        if sys.platform == "darwin":  # Its kernel sets this flag itself on a return to line mode.
            modes[3] &= ~termios.PENDIN
        assert modes == self.modes
        assert list(self.temporary.iterdir()) == []
        return self.child.returncode


@pytest.fixture
def terminal(stage):
    opened = []

    def start(*words, **options):
        stage.script.play()
        opened.append(Terminal(stage, *words, **options))
        opened[-1].shows(b"built-in")
        return opened[-1]

    yield start
    for each in opened:
        each.child.kill()
        each.child.wait()
        os.close(each.master)
        os.close(each.slave)


@pytest.mark.parametrize("name", ["SIGTERM", "SIGHUP", "SIGINT", "SIGQUIT"])
def test_a_signal_gives_the_terminal_back(terminal, name):
    run = terminal("demo")
    run.child.send_signal(getattr(signal, name))
    assert run.ends_cleanly_with() == 128 + getattr(signal, name)


def test_killed_while_suspended_it_leaves_the_terminal_alone(terminal):
    run = terminal()
    run.press(b"\x1a")
    run.shows(GIVEN_BACK[0])
    os.waitpid(run.child.pid, os.WUNTRACED)
    run.child.terminate()
    run.child.send_signal(signal.SIGCONT)
    assert run.ends_cleanly_with() == 128 + signal.SIGTERM


def test_an_interrupt_in_the_pager_is_the_pagers(terminal):
    run = terminal(PAGER="sh -c 'kill -INT $PPID; sleep 0.2'")
    run.press(b"e")
    run.shows(b"built-in")
    run.press(b"q")
    assert run.ends_cleanly_with() == 0


def test_a_closed_terminal_ends_the_run(terminal):
    run = terminal("demo")
    run.hang_up()
    assert run.child.wait(20) == 128 + signal.SIGHUP
    assert list(run.temporary.iterdir()) == []


def test_a_terminal_of_no_size_comes_to_rest(terminal):
    run = terminal(size=(0, 0))
    process = psutil.Process(run.child.pid)

    def is_at_rest():
        before, seen = sum(process.cpu_times()[:2]), len(run.seen)
        run.read_until(lambda: False, 1)
        return sum(process.cpu_times()[:2]) - before < 0.1 and len(run.seen) == seen

    assert any(is_at_rest() for _ in range(8))


def test_it_draws_on_the_terminal_with_errors_sent_elsewhere(terminal):
    run = terminal(stderr=subprocess.DEVNULL)
    run.press(b"q")
    assert run.ends_cleanly_with() == 0


def test_a_full_disk_keeps_the_remembered_theme(stage, terminal):
    file = stage.write("theme", "light\n", preferences_folder())
    run = terminal(full=True)
    run.press(b"T")
    run.shows(b"remembered")
    run.press(b"q")
    assert (run.ends_cleanly_with(), file.read_text()) == (0, "light\n")


@linux
def test_a_disk_that_fills_under_the_demo_ends_it_with_one_line(terminal):
    run = terminal("demo")
    resource.prlimit(run.child.pid, resource.RLIMIT_FSIZE, (0, 0))
    assert run.ends_cleanly_with() == 1
    assert run.seen.count(b"agenttop: the demo cannot write") == 1


def printed(stage, words, **options):
    stage.define("worker", model="sonet")
    stage.script.play()
    done = subprocess.run([*AGENTTOP, *words.split()], stderr=subprocess.PIPE, text=True, cwd=stage.project, **options)
    return done.returncode, done.stderr.splitlines()


COMMANDS = [
    "",
    "--help",
    "demo",
    "tree --json",
    "types",
    "lint",
    "sessions",
    "usage",
    "export --format markdown",
    "guard install --max-depth 2",
]


@linux
@pytest.mark.parametrize("words", COMMANDS)
def test_a_full_output_is_one_line(stage, words):
    with open("/dev/full", "w") as full:
        code, (message,) = printed(stage, words, stdout=full)
    assert (code, message.startswith("agenttop: "), "No space left" in message) == (1, True, True)


@pytest.mark.parametrize("words", ["", "tree --json", "export --format markdown"])
def test_a_closed_pipe_is_quiet(stage, words):
    reading, writing = os.pipe()
    os.close(reading)
    with open(writing, "w") as pipe:
        assert printed(stage, words, stdout=pipe)[1] == []


def test_a_closed_output_is_one_line(stage):
    assert printed(stage, "tree", preexec_fn=lambda: os.close(1)) == (
        1,
        ["agenttop: cannot write: the output is closed"],
    )


def test_the_demo_on_a_full_disk_is_one_line(stage):
    code, (message,) = printed(stage, "demo", preexec_fn=no_room)
    assert (code, "temporary folder" in message) == (1, True)
