"""Two sessions side by side."""

from __future__ import annotations

from textual.app import ComposeResult
from textual.message import Message

from agenttop.features.diff.reading import compare_sessions
from agenttop.features.diff.report import diff_report
from agenttop.sessions.repository import SessionRepository
from agenttop.text.lines import line
from agenttop.tui import keys
from agenttop.tui.screens.steady import SteadyScreen
from agenttop.widgets.key_bar import KeyBar
from agenttop.widgets.pane import Pane
from agenttop.widgets.text_view import Page, TextView
from agenttop.world import World


class DiffScreen(SteadyScreen[None]):
    """Compares two sessions. The one that began first is A, so that the answer is about the later one."""

    BINDINGS = keys.bindings("down", "up", "top", "bottom", "page_down", "page_up", "toggle", "back", "quit")

    class Compared(Message):
        """The comparison, which is made in a thread, is ready."""

        def __init__(self, page: Page) -> None:
            super().__init__()
            self.page = page

    def __init__(self, world: World, transcripts: tuple[str, str]) -> None:
        super().__init__()
        self._world = world
        self._transcripts = transcripts
        self._view = TextView()
        self._key_bar = KeyBar()
        self._pane = Pane(self._view, id="diff")

    def compose(self) -> ComposeResult:
        yield from (self._pane, self._key_bar)

    def on_mount(self) -> None:
        self._pane.entitle(line("From the earlier session to the later"))
        self._key_bar.update(keys.hints("down", "back", "quit", down="scroll"))
        self._view.show("waiting", None, lambda _: [line(("Comparing…", "muted"))])
        self.run_worker(self._compare, thread=True)

    def _compare(self) -> None:
        repository = SessionRepository(self._world)
        earlier, later = sorted(map(repository.open, self._transcripts), key=lambda session: session.opened or 0.0)
        diff = compare_sessions(repository, earlier, later)
        now = self._world.clock()
        self.post_message(self.Compared(lambda width: diff_report(diff, width, now)))

    def on_diff_screen_compared(self, event: Compared) -> None:
        self._view.show("diff", None, event.page)

    def action_navigate(self, move: str) -> None:
        self._view.navigate(move)

    def action_back(self) -> None:
        self.dismiss()
