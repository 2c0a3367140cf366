"""What each key does on the main screen."""

from __future__ import annotations

import asyncio
import time

from textual.widgets import Input

from agenttop.analysis.frame import Frame
from agenttop.live.monitor import Monitor
from agenttop.model.agent import MAIN
from agenttop.present import words
from agenttop.tui import external, keys
from agenttop.tui.dashboard import Dashboard
from agenttop.tui.replayer import TICK_SECONDS
from agenttop.widgets.inspector import Inspector
from agenttop.widgets.pages.blocks import as_text
from agenttop.widgets.replay_bar import ReplayBar
from agenttop.widgets.text_view import TextView
from agenttop.widgets.tree_view import TreeView
from agenttop.world import World

_READING_SECONDS = 20  # After a key, the user is taken to be reading for this long.


class MainScreen(Dashboard):
    BINDINGS = keys.bindings(*keys.KEYS)

    def __init__(self, world: World, monitor: Monitor, pinned: bool) -> None:
        super().__init__(world, monitor)
        self._pinned = pinned  # The user chose this session.
        self._touched_at = float("-inf")

    def on_mount(self) -> None:
        self._player = self.set_interval(TICK_SECONDS, self._play_on, pause=True)

    def show(self, frame: Frame) -> None:
        is_news = frame.newer and frame.newer != (self.frame and self.frame.newer)
        if is_news and frame.newer and not self._pinned and not self._is_reading():
            self._open(frame.newer)
        else:
            super().show(frame)

    def _is_reading(self) -> bool:
        views = self.has_class("zoomed") or self.has_class("timeline") or self.replayer.is_on or self.finder.query
        busy = views or self.inspector.tab != "overview" or not self.is_active
        return bool(busy) or time.monotonic() - self._touched_at < _READING_SECONDS

    def _open(self, transcript: str) -> None:
        self.replayer.leave()
        self.finder.set("")
        self.monitor.open(transcript)

    def on_key(self) -> None:
        self._touched_at = time.monotonic()

    on_mouse_down = on_mouse_scroll_down = on_mouse_scroll_up = on_key

    # Moving and inspecting

    def action_navigate(self, move: str) -> None:
        view = self.focused if isinstance(self.focused, TreeView | TextView) else self.agents
        self.following &= view is not self.agents
        view.navigate(move)

    def action_scroll_inspector(self, move: str) -> None:
        self.inspector.view.navigate(move)

    def action_pane(self, step: int) -> None:
        self.remove_class("zoomed")
        order = [self.agents, *([] if self.has_class("timeline") else [self.types]), self.inspector.view]
        here = next((index for index, view in enumerate(order) if view is self.focused), 0)
        self.set_focus(order[(here + step) % len(order)])

    def action_tab(self, tab: str) -> None:
        self.inspector.tab, self.inspector.step_is_open = tab, False
        if self.source is self.types and self.agents.session:
            # A type has no prompt or result, but its first instance has.
            linked = (row.id for row in self.agents.rows if self.agents.is_linked(row))
            self._go_to(next(linked, self.agents.cursor or MAIN))
        self.draw_selection()

    def _go_to(self, agent: str) -> None:
        self.following = False
        self._to_agents()
        self.agents.reveal(agent)

    def _to_agents(self) -> None:
        self.source = self.agents
        if self.focused is self.types:
            self.set_focus(self.agents)
        self.share_out()

    def on_inspector_tab_clicked(self, event: Inspector.TabClicked) -> None:
        self.action_tab(event.tab)

    def action_open(self) -> None:
        self.inspector.step_is_open |= self.focused is self.inspector.activity
        self.add_class("zoomed")
        self.set_focus(self.inspector.view)
        self.draw_selection()

    on_tree_view_chosen = action_open

    def action_back(self) -> None:
        """Undoes one thing, the innermost first."""
        in_inspector = self.focused is self.inspector.view
        if self.focused is self.find_bar.input or (self.finder.query and self.finder.in_text == in_inspector):
            self.finder.set("")
            if not self.finder.in_text:
                self.inspector.tab, self.inspector.step_is_open = "overview", False
            self.set_focus(self.inspector.view if self.finder.in_text else self.agents)
        elif self.inspector.step_is_open:
            self.inspector.step_is_open = False
        elif in_inspector:
            self.remove_class("zoomed")
            self.set_focus(self.source)
        elif self.inspector.tab != "overview":
            self.inspector.tab = "overview"
        elif self.has_class("timeline"):
            self.action_timeline()
        else:
            self.finder.set("")
            self.replayer.leave()
        self.draw_selection()

    async def action_copy(self) -> None:
        text = await self._text_shown()
        self.app.copy_to_clipboard(text)
        self.notify(f"Sent {words.plural(len(text), 'character')} to the terminal's clipboard.", timeout=2)

    async def action_external(self) -> None:
        if place := self.file_to_edit():
            external.edit(self.app, *place)
        else:
            external.page(self.app, await self._text_shown())

    async def _text_shown(self) -> str:
        page = self.inspector.page
        return await asyncio.to_thread(lambda: as_text(page(100)))

    # Views of the tree

    def action_by_depth(self) -> None:
        self.agents.by_depth = not self.agents.by_depth
        self._regroup()

    def action_sort(self) -> None:
        self.agents.order = "cost" if self.agents.order is None else "time" if self.agents.order == "cost" else None
        self._regroup()

    def _regroup(self) -> None:
        self.agents.regroup()
        self.agents.move_to(self.agents.index)

    def action_follow(self) -> None:
        self.following = not self.following
        if self.frame:
            self.show(self.frame)

    def action_timeline(self) -> None:
        self.toggle_class("timeline").remove_class("zoomed")
        self._to_agents()
        self.set_focus(self.agents)
        self.monitor.show_timeline(self.has_class("timeline"))

    def action_problem(self) -> None:
        problems = self.frame.problems + self.frame.noted if self.frame else ()
        if not problems:
            self.notify("No problem and no finding.", timeout=2)
            return
        last = self.inspector.problem
        self.inspector.problem = problems[(problems.index(last) + 1) % len(problems) if last in problems else 0]
        self.inspector.tab, self.inspector.step_is_open = "overview", False
        self.finder.set("")
        self._go_to(self.inspector.problem)

    # Find

    async def action_find(self) -> None:
        if in_text := self.focused is self.inspector.view:
            self.finder.set("")
        else:
            self._to_agents()
        self.finder.in_text, self.following = in_text, False
        if not self.find_bar.is_attached:
            await self.mount(self.find_bar)
        field = self.find_bar.input
        field.placeholder = "text in the inspector" if in_text else "task, type, model, status, or text in a transcript"
        field.value = ""
        self.add_class("finding").set_focus(field)

    def on_input_changed(self, event: Input.Changed) -> None:
        self.finder.set(event.value)
        self.draw_selection()

    def on_input_submitted(self) -> None:
        self.set_focus(self.inspector.view if self.finder.in_text else self.agents)
        if self.inspector.view is self.inspector.activity or not self.finder.in_text:
            self.action_match(1)

    def action_match(self, direction: int) -> None:
        self.finder.go(direction, self.now)
        self.draw_selection()

    # Replay

    def action_replay(self) -> None:
        if self.agents.session:
            self.replayer.toggle()

    def action_play(self) -> None:
        if self.agents.session:
            self.replayer.play_or_pause()
            self._play_on()

    def _play_on(self) -> None:
        if self.replayer.playing:
            self.replayer.tick()
        self._player.resume() if self.replayer.playing else self._player.pause()
        self.draw()

    def action_step(self, steps: int) -> None:
        self.replayer.playing = False
        self.replayer.step(steps) if self.replayer.is_on else self.action_replay()

    def action_seek(self, tenths: int) -> None:
        self.replayer.seek(tenths) if self.replayer.is_on else self.action_replay()

    def on_replay_bar_sought(self, event: ReplayBar.Sought) -> None:
        self.replayer.seek_to(event.share)

    # Other screens

    def action_newer(self) -> None:
        if self.frame and self.frame.newer:
            self._pinned = False
            self._open(self.frame.newer)
        else:
            self.notify("No newer session has begun. s lists them all.", timeout=2)

    def action_sessions(self) -> None:
        from agenttop.tui.sessions_screen import SessionsScreen  # Kept off the first frame.

        def chosen(transcript: str | None) -> None:
            if transcript:
                self._pinned = True
                self._open(transcript)

        session = self.agents.session
        self.app.push_screen(SessionsScreen(self.world, session.path if session else None), chosen)

    def action_help(self) -> None:
        from agenttop.tui.help_screen import HelpScreen

        # One for good: Textual's caches hold on to the lines of every screen that it has closed.
        if not self.app.is_screen_installed("help"):
            self.app.install_screen(HelpScreen(), "help")
        self.app.push_screen("help")
