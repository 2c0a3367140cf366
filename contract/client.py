"""Claude Code, as a user drives it. Only `inside` may use this."""

from __future__ import annotations

import json
import os
import re
import select
import subprocess
import time
from collections.abc import Callable
from dataclasses import dataclass, field

from contract.home import Home, Stuck
from contract.script import Compact, Role, Scene

_KEY = "no-key"
_PATIENCE_SECONDS, _QUIET_SECONDS = 90, 1.5
_ESCAPES = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b]*|.)")


@dataclass(frozen=True, kw_only=True)
class Client:
    program: str
    home: Home
    address: str
    more_variables: dict[str, str] = field(default_factory=dict)

    @property
    def _variables(self) -> dict[str, str]:
        return {
            "ANTHROPIC_BASE_URL": self.address,
            "ANTHROPIC_API_KEY": _KEY,
            "TERM": "xterm-256color",
            # A suggestion is asked for in the main conversation's name, and would take its next step.
            "CLAUDE_CODE_ENABLE_PROMPT_SUGGESTION": "false",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            **self.more_variables,
        }

    def perform(self, scene: Scene, is_over: Callable[[], bool]) -> None:
        self._at_terminal(scene.main, is_over) if scene.at_terminal else self._printing(scene)

    def _printing(self, scene: Scene) -> None:
        mode = ("--permission-mode", "auto") if scene.auto else ()
        self.home.run(self.program, *mode, "-p", scene.main.prompt, **self._variables)
        for step in scene.main.steps:
            for line in ("/compact", step.then) if isinstance(step, Compact) else ():
                self.home.run(self.program, "--continue", "-p", line, **self._variables)

    def _at_terminal(self, main: Role, is_over: Callable[[], bool]) -> None:
        self.leave(self.open_terminal(main, is_over))

    def open_terminal(self, main: Role, is_over: Callable[[], bool]) -> Terminal:
        """Play the scene at a terminal, and return that terminal once it waits for the user."""
        terminal = self.start_terminal(main)
        terminal.watch(is_over, "finish the scene")
        terminal.watch(self._is_at_rest, "come to rest")
        return terminal

    def start_terminal(self, main: Role) -> Terminal:
        self._skip_the_welcome()
        return Terminal([self.program, main.prompt], self.home, self._variables)

    def leave(self, terminal: Terminal) -> None:
        terminal.watch(self._is_at_rest, "come to rest")
        terminal.enter("/exit")
        terminal.watch(lambda: terminal.process.poll() is not None, "exit")

    def _skip_the_welcome(self) -> None:
        """The answers of a user who has been here before. None is a setting."""
        known = {
            "projects": {str(self.home.project): {"hasTrustDialogAccepted": True}},
            "customApiKeyResponses": {"approved": [_KEY]},
            "hasCompletedOnboarding": True,
        }
        (self.home.config / ".claude.json").write_text(json.dumps(known))

    def _is_at_rest(self) -> bool:
        written = [path.stat().st_mtime for path in self.home.config.glob("projects/**/*.jsonl")]
        is_idle = any(
            re.search(rb'"status":\s*"idle"', path.read_bytes()) for path in self.home.config.glob("sessions/*.json")
        )
        return is_idle and time.time() - max(written, default=0) > _QUIET_SECONDS


class Terminal:
    """What is left running ends with the isolation's first process."""

    def __init__(self, command: list[str], home: Home, variables: dict[str, str]) -> None:
        import termios  # Windows has none, and must get as far as being told that the test needs Linux.

        self._keyboard, screen = os.openpty()
        self._shown = b""
        termios.tcsetwinsize(screen, (40, 120))
        self.process = subprocess.Popen(
            ["setsid", "--ctty", *command],
            cwd=home.project,
            env=home.environment | variables,
            stdin=screen,
            stdout=screen,
            stderr=screen,
        )

    def enter(self, line: str) -> None:
        os.write(self._keyboard, line.encode())
        # With the line, the return key would be taken for part of a paste.
        self.await_text(line, f"echo {line}")
        os.write(self._keyboard, b"\r")

    def press(self, key: str) -> None:
        os.write(self._keyboard, key.encode())

    def has_shown(self, text: str) -> bool:
        """Return whether the text was ever drawn. Spaces do not count, since a move of the cursor can stand for one."""
        drawn = _ESCAPES.sub("", self._shown.decode(errors="replace"))
        return text.replace(" ", "") in drawn.replace(" ", "")

    def await_text(self, text: str, aim: str) -> None:
        """Wait until the text is drawn anew. This raises Stuck."""
        before = len(self._shown)
        self.watch(lambda: text.encode() in self._shown[before:], aim)

    def watch(self, until: Callable[[], bool], aim: str) -> None:
        """Raises Stuck."""
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while True:
            has_ended = self.process.poll() is not None
            if select.select([self._keyboard], [], [], 0.1)[0]:
                self._shown += os.read(self._keyboard, 1 << 16)
            if until():
                return
            if has_ended or time.monotonic() > deadline:
                last = " ".join(_ESCAPES.sub(" ", self._shown.decode(errors="replace")).split())[-600:]
                raise Stuck(f"Claude Code did not {aim}. Its screen ended with: {last}")
