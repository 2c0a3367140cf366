"""The main screen's widgets, and how each frame reaches them. `MainScreen` adds the keys."""

from __future__ import annotations

from pathlib import Path

from rich.text import Text
from textual import events
from textual.app import ComposeResult
from textual.containers import Container

from agenttop.analysis.frame import Frame
from agenttop.analysis.tally import BURN_WINDOW_SECONDS
from agenttop.claude.bodies import read_body
from agenttop.live.monitor import Monitor
from agenttop.model.agent import ACTIVE
from agenttop.present import waterfall, words
from agenttop.present.lines import fit, joined, line
from agenttop.present.summary import depth_strip, guard_line
from agenttop.tui import keys
from agenttop.tui.alarm import Alarm
from agenttop.tui.finder import Finder
from agenttop.tui.layout import layout_for
from agenttop.tui.replayer import Replayer
from agenttop.tui.steady import SteadyScreen
from agenttop.widgets.agents_view import AgentsView
from agenttop.widgets.banner import Banner
from agenttop.widgets.bar import Bar
from agenttop.widgets.find_bar import FindBar
from agenttop.widgets.header import Header
from agenttop.widgets.inspector import Inspector
from agenttop.widgets.key_bar import Hint, KeyBar
from agenttop.widgets.paint import Surroundings
from agenttop.widgets.pane import Pane
from agenttop.widgets.replay_bar import ReplayBar
from agenttop.widgets.tree_view import TreeView
from agenttop.widgets.types_view import TypesView
from agenttop.world import World


class Dashboard(SteadyScreen[None]):
    AUTO_FOCUS = "#agents"

    def __init__(self, world: World, monitor: Monitor) -> None:
        super().__init__()
        self.world, self.monitor = world, monitor
        self.frame: Frame | None = None
        self.now = world.clock()
        self.following = False
        self.types, self.agents = TypesView(), AgentsView()
        self.inspector = Inspector(Surroundings(read_body, world.zone, world.folder, world.home))
        self.source: TreeView = self.agents  # The pane whose cursor the inspector shows.
        self.finder, self.find_bar = Finder(self.agents, self.inspector, self.draw_selection), FindBar()
        self.replayer = Replayer(monitor)
        self._alarm = Alarm(world.options.budget)
        self._types_pane, self._agents_pane = Pane(self.types, id="types-pane"), Pane(self.agents, id="agents-pane")
        self._panes = Container(self._types_pane, self._agents_pane, id="panes")
        self._header, self._banner, self._depths = Header(), Banner(), Bar(id="depths")
        self._guard, self._replay_bar, self._keys = Bar(id="guard"), ReplayBar(), KeyBar()

    def compose(self) -> ComposeResult:
        yield from (self._header, self._banner, self._replay_bar, self._panes)
        yield from (self._depths, self._guard, self.inspector, self._keys)

    def on_mount(self) -> None:
        self._ticker = self.set_interval(1, self.draw, pause=True)
        self._agents_pane.entitle(line("Agents"))
        self._header.show(lambda _: line((" agenttop", "heading")))
        self._keys.update(keys.hints("help", "quit"))
        self.share_out()

    @property
    def at_types(self) -> bool:
        return self.source is self.types or self.agents.session is None

    def show(self, frame: Frame) -> None:
        before, self.frame = self.frame, frame
        if not before or before.project != frame.project:
            self.inspector.around = self.inspector.around._replace(project=Path(frame.project))
            self.agents.placeholder = self._waiting_for(frame.project)
        if self._alarm.is_due(frame) and self.world.options.bell:
            self.app.bell()
        guards = frame.graph.catalog.settings.guards
        self.set_class(bool(guards), "guarded")
        if guards:
            limits = line(" ", guard_line(guards, frame.session))
            self._guard.show(lambda width: fit(limits, width))
        self.replayer.follow(frame.replay)
        self.draw()
        if self.finder.query:
            self.finder.catch_up()
        if self.following and frame.session:
            self.agents.reveal(max(frame.session.agents.values(), key=lambda agent: agent.work.last_at or 0).id)

    def _waiting_for(self, project: str) -> list[Text]:
        short = self.inspector.around.short
        return [
            line(("Waiting for a Claude Code session", "strong")),
            line(("of ", "muted"), short(project)),
            line(("in ", "muted"), short(str(self.world.config / "projects"))),
            line(),
            line("Start ", ("claude", "accent"), " in this project and it shows up here."),
            line("For a tour, run ", ("agenttop demo", "accent"), "."),
        ]

    def draw(self) -> None:
        if (frame := self.frame) is None:
            return
        if not frame.failure:
            self.now = frame.replay.now(self.world.clock()) if frame.replay else self.world.clock()
        self._ticker.resume() if _changes_with_time(frame, self.now) else self._ticker.pause()
        self._header.update(frame, self.now, self.world.options.budget)
        self._banner.update(frame)
        self._replay_bar.update(frame.replay, self.replayer.playing, self.world.zone)
        if frame.timeline:
            self._depths.show(waterfall.legend)
        else:
            self._depths.show(lambda width: line(" ", depth_strip(frame.levels, frame.limit, width - 2)))
        self.types.update(frame)
        self.agents.update(frame, self.now)
        self.draw_selection()

    def draw_selection(self) -> None:
        if (frame := self.frame) is None:
            return
        agent, node, at_types = self.agents.agent, self.types.node, self.at_types
        for view, linked in (
            (self.agents, node.label if node and at_types else None),
            (self.types, frame.graph.name_of(agent.type or "") if agent and not at_types else None),
        ):
            if view.linked_type != linked:
                view.linked_type = linked
                view.repaint()
        if at_types and node:
            self.inspector.show_type(frame, node)
        elif agent:
            self.inspector.show_agent(frame, agent, self.now)
        elif self.agents.group:
            self.inspector.show_group(*self.agents.group)
        self._agents_pane.entitle(self._agents_title(frame), self.agents.heads())
        self.find_bar.report(self.finder.state)
        self._keys.update(self._hints(frame))

    def _agents_title(self, frame: Frame) -> Text:
        agents, problem = self.agents, self.inspector.problem
        modes = ["by depth" * agents.by_depth, f"by {agents.order}" * bool(agents.order), "following" * self.following]
        for name, walk in (("problem", frame.problems), ("note", frame.noted)):
            if problem and problem == agents.cursor and problem in walk:
                modes.append(f"{name} {walk.index(problem) + 1}/{len(walk)}")
        return joined(["Timeline" if frame.timeline else "Agents", *((mode, "note") for mode in modes)])

    def _hints(self, frame: Frame) -> list[Hint]:
        labels = {"external": "edit"} if self.file_to_edit() else {}
        tabs = ["prompt", "result", "activity", "tokens"]
        if self.finder.query:
            ids = ["find", "next_match", "previous_match", "back"]
            labels |= {"find": f"{self.finder.query[:20]}: {self.finder.state}", "back": "clear"}
        elif self.focused is self.inspector.activity:
            ids = ["open", "back", "find", "copy", "external"]
        elif self.focused is self.inspector.text:
            ids = ["back", "find", "copy", "external", *([] if self.at_types else tabs)]
        elif frame.replay:
            ids = ["play", "step_on", "step_back", "seek_on", "seek_back", "replay"]
            labels["play"] = "pause" if self.replayer.playing else "play"
        elif self.at_types:
            ids = ["next_pane", "toggle", "open", "external", "sessions"]
        else:
            ids = ["problem"] * bool(frame.problems or frame.noted) + ["timeline"] * bool(frame.timeline) + tabs
            ids += ["find", "by_depth", "open", "sort", *["timeline"] * (not frame.timeline), "sessions", "next_pane"]
            walk = (len(frame.problems), "problem") if frame.problems else (len(frame.noted), "note")
            labels |= {"problem": words.plural(*walk), "timeline": "tree" if frame.timeline else "timeline"}
        return keys.hints(*ids, "help", "quit", **labels)

    def file_to_edit(self) -> tuple[str, int] | None:
        node = self.types.node if self.at_types else None
        file = node and (node.skipped or node.type)
        if node is None or file is None or file.path is None or self.frame is None:
            return None
        return file.path, next((finding.line or 1 for finding in self.frame.lint_on(node)), 1)

    def share_out(self) -> None:
        layout = layout_for(self.size.width, self.size.height, self.source is self.types)
        self._types_pane.entitle(line("Types", (" (tab opens)" * (layout.types_size == 1), "muted")))
        self._panes.set_class(layout.stacked, "stacked")
        self._panes.styles.height = layout.panes_height
        self._types_pane.styles.width = "1fr" if layout.stacked else layout.types_size
        self._types_pane.styles.height = layout.types_size if layout.stacked else "1fr"

    def on_resize(self) -> None:
        self.share_out()
        self.call_after_refresh(self.draw_selection)

    def on_descendant_focus(self, event: events.DescendantFocus) -> None:
        if event.widget in (self.types, self.agents) and event.widget is not self.source:
            self.source = self.types if event.widget is self.types else self.agents
            self.share_out()
        self.set_class(self.focused is self.find_bar.input, "finding")
        self.draw_selection()

    def on_tree_view_changed(self) -> None:
        self.draw_selection()

    on_text_view_searched = on_tree_view_changed


def _changes_with_time(frame: Frame, now: float) -> bool:
    session = frame.session
    if session is None or frame.failure or not session.liveness.live:
        return False
    is_burning = now - (session.last_at or 0) <= BURN_WINDOW_SECONDS
    return is_burning or any(status in ACTIVE for tally in frame.levels.values() for status, _ in tally.statuses)
