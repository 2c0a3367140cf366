"""The main screen: hands each frame to the widgets, and each key to the one that it is for."""

from __future__ import annotations

import asyncio
import time
from collections.abc import Callable
from pathlib import Path

from textual import events
from textual.app import ComposeResult
from textual.containers import Container
from textual.screen import Screen

from agenttop.analysis.frame import Frame
from agenttop.claude.bodies import read_body
from agenttop.live.monitor import Monitor
from agenttop.model.agent import MAIN
from agenttop.present import words
from agenttop.present.lines import joined, line
from agenttop.present.summary import depth_strip
from agenttop.tui import external, keys
from agenttop.tui.help_screen import HelpScreen
from agenttop.tui.layout import layout_for
from agenttop.widgets.agents_view import AgentsView
from agenttop.widgets.banner import Banner
from agenttop.widgets.bar import Bar
from agenttop.widgets.header import Header
from agenttop.widgets.inspector import Inspector
from agenttop.widgets.key_bar import Hint, KeyBar
from agenttop.widgets.pages.blocks import as_text
from agenttop.widgets.paint import Surroundings
from agenttop.widgets.pane import Pane
from agenttop.widgets.text_view import TextView
from agenttop.widgets.tree_view import TreeView
from agenttop.widgets.types_view import TypesView
from agenttop.world import World

_READING_SECONDS = 20  # After a key, the user is taken to be reading for this long.


class MainScreen(Screen[None]):
    AUTO_FOCUS = "#agents"
    BINDINGS = keys.bindings(*keys.KEYS)

    def __init__(self, world: World, monitor: Monitor, pinned: bool) -> None:
        super().__init__()
        self.frame: Frame | None = None
        self.pinned = pinned  # The user chose this session.
        self.following = False
        self._world = world
        self._monitor = monitor
        self._around = Surroundings(read_body, world.zone, world.folder, world.home)
        self.types, self.agents, self.inspector = TypesView(), AgentsView(), Inspector(self._around)
        self._types_pane, self._agents_pane = Pane(self.types, id="types-pane"), Pane(self.agents, id="agents-pane")
        self._panes = Container(self._types_pane, self._agents_pane, id="panes")
        self._header, self._banner, self._depths, self._keys = Header(), Banner(), Bar(id="depths"), KeyBar()
        self._source: TreeView = self.agents  # The pane whose cursor the inspector shows.
        self._now = world.clock()
        self._touched_at = float("-inf")

    def compose(self) -> ComposeResult:
        yield from (self._header, self._banner, self._panes, self._depths, self.inspector, self._keys)

    def on_mount(self) -> None:
        self._ticker = self.set_interval(1, self.draw, pause=True)
        self._agents_pane.entitle(line("Agents"))
        self._header.show(lambda _: line((" agenttop", "heading")))
        self._keys.update(keys.hints("help", "quit"))
        self._share_out()

    def show(self, frame: Frame) -> None:
        before, self.frame = self.frame, frame
        if frame.newer and frame.newer != (before and before.newer) and not self.pinned and not self._is_reading():
            self.action_newer()
        if not before or before.project != frame.project:
            self.inspector.around = self._around._replace(project=Path(frame.project))
            self.agents.placeholder = [
                line(("Waiting for a Claude Code session", "strong")),
                line(("of ", "muted"), self.inspector.around.short(frame.project)),
                line(("in ", "muted"), self._around.short(str(self._world.config / "projects"))),
                line(),
                line("Start ", ("claude", "accent"), " in this project and it shows up here."),
                line("For a tour, run ", ("agenttop demo", "accent"), "."),
            ]
        self.draw()
        if self.following and frame.session:
            self.agents.reveal(max(frame.session.agents.values(), key=lambda agent: agent.work.last_at or 0).id)
        live = frame.session is not None and frame.session.liveness.live and not frame.failure
        self._ticker.resume() if live else self._ticker.pause()

    def draw(self) -> None:
        if (frame := self.frame) is None:
            return
        if not frame.failure:
            self._now = self._world.clock()
        self._header.update(frame, self._now)
        self._banner.update(frame)
        self._depths.show(lambda width: line(" ", depth_strip(frame.levels, frame.limit, width - 2)))
        self.types.update(frame)
        self.agents.update(frame, self._now)
        self._draw_selection()

    def _draw_selection(self) -> None:
        if (frame := self.frame) is None:
            return
        agent, node = self.agents.agent, self.types.node
        on_types = self._source is self.types or frame.session is None
        for view, linked in (
            (self.agents, node.label if node and on_types else None),
            (self.types, frame.graph.name_of(agent.type or "") if agent and not on_types else None),
        ):
            if view.linked_type != linked:
                view.linked_type = linked
                view.repaint()
        if on_types and node:
            self.inspector.show_type(frame, node)
        elif agent:
            self.inspector.show_agent(frame, agent, self._now)
        elif self.agents.group:
            self.inspector.show_group(*self.agents.group)
        modes = ["by depth" * self.agents.by_depth, "following" * self.following]
        self._agents_pane.entitle(joined(["Agents", *((mode, "note") for mode in modes)]), self.agents.heads())
        self._keys.update(self._hints(on_types))

    def _hints(self, on_types: bool) -> list[Hint]:
        if self.focused is self.inspector.activity:
            ids = ["open", "back", "copy", "external"]
        elif self.focused is self.inspector.text:
            ids = ["back", "copy", "external", *([] if on_types else ["prompt", "result", "activity", "tokens"])]
        elif on_types:
            ids = ["next_pane", "toggle", "open", "external"]
        else:
            ids = ["prompt", "result", "activity", "tokens", "by_depth", "open", "follow", "next_pane"]
        labels = {"external": "edit"} if self._file_to_edit() else {}
        return keys.hints(*ids, "help", "quit", **labels)

    def _share_out(self) -> None:
        layout = layout_for(self.size.width, self.size.height, self._source is self.types)
        self._types_pane.entitle(line("Types", (" (tab opens)" * (layout.types_size == 1), "muted")))
        self._panes.set_class(layout.stacked, "stacked")
        self._panes.styles.height = layout.panes_height
        self._types_pane.styles.width = "1fr" if layout.stacked else layout.types_size
        self._types_pane.styles.height = layout.types_size if layout.stacked else "1fr"

    def _is_reading(self) -> bool:
        busy = self.has_class("zoomed") or self.inspector.tab != "overview" or not self.is_active
        return busy or time.monotonic() - self._touched_at < _READING_SECONDS

    def on_resize(self) -> None:
        self._share_out()
        self.call_after_refresh(self._draw_selection)

    def on_key(self) -> None:
        self._touched_at = time.monotonic()

    on_mouse_down = on_key

    def on_descendant_focus(self, event: events.DescendantFocus) -> None:
        if event.widget is self.types or event.widget is self.agents:
            self._source = event.widget
            self._share_out()
        self._draw_selection()

    def on_tree_view_changed(self) -> None:
        self._draw_selection()

    def on_tree_view_chosen(self) -> None:
        self.action_open()

    def on_inspector_tab_clicked(self, event: Inspector.TabClicked) -> None:
        self.action_tab(event.tab)

    def action_navigate(self, move: str) -> None:
        if isinstance(self.focused, TreeView | TextView):
            self.following &= self.focused is not self.agents
            self.focused.navigate(move)

    def action_scroll_inspector(self, move: str) -> None:
        self.inspector.view.navigate(move)

    def action_pane(self, step: int) -> None:
        self.remove_class("zoomed")
        order = [self.agents, self.types, self.inspector.view]
        here = next((index for index, view in enumerate(order) if view is self.focused), 0)
        self.set_focus(order[(here + step) % len(order)])

    def action_tab(self, tab: str) -> None:
        self.inspector.tab, self.inspector.step_is_open = tab, False
        if self._source is self.types and self.agents.session:
            self._go_to_instance()
        self._draw_selection()

    def _go_to_instance(self) -> None:
        """A type has no prompt or result, but its first instance has."""
        linked = [row.id for row in self.agents.rows if self.agents.is_linked(row)]
        self.agents.reveal(next(iter(linked), self.agents.cursor or MAIN))
        self._source = self.agents
        if self.focused is self.types:
            self.set_focus(self.agents)

    def action_open(self) -> None:
        self.inspector.step_is_open |= self.focused is self.inspector.activity
        self.add_class("zoomed")
        self.set_focus(self.inspector.view)
        self._draw_selection()

    def action_back(self) -> None:
        if self.inspector.step_is_open:
            self.inspector.step_is_open = False
        elif self.focused is self.inspector.view:
            self.remove_class("zoomed")
            self.set_focus(self._source)
        else:
            self.inspector.tab = "overview"
        self._draw_selection()

    def action_by_depth(self) -> None:
        self.agents.by_depth = not self.agents.by_depth
        self.agents.regroup()
        self.agents.move_to(self.agents.index)

    def action_follow(self) -> None:
        self.following = not self.following
        if self.frame:
            self.show(self.frame)

    def action_newer(self) -> None:
        if self.frame and self.frame.newer:
            self.pinned = False
            self._monitor.open(self.frame.newer)

    def action_help(self) -> None:
        self.app.push_screen(HelpScreen())

    async def action_copy(self) -> None:
        await self._with_text(self._copy)

    def _copy(self, text: str) -> None:
        self.app.copy_to_clipboard(text)
        self.notify(f"Sent {words.plural(len(text), 'character')} to the terminal's clipboard.", timeout=2)

    async def action_external(self) -> None:
        if place := self._file_to_edit():
            external.edit(self.app, *place)
        else:
            await self._with_text(lambda text: external.page(self.app, text))

    def _file_to_edit(self) -> tuple[str, int] | None:
        node = self.types.node if self._source is self.types or self.agents.session is None else None
        file = node and (node.skipped or node.type)
        if node is None or file is None or file.path is None or self.frame is None:
            return None
        return file.path, next((finding.line or 1 for finding in self.frame.lint_on(node)), 1)

    async def _with_text(self, use: Callable[[str], None]) -> None:
        page = self.inspector.page
        use(await asyncio.to_thread(lambda: as_text(page(100))))
