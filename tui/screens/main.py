"""The main screen: its widgets, and what each key does to the view state."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from textual.app import ComposeResult
from textual.widget import Widget
from textual.widgets import Input

from agenttop.claude.layout import projects_folder
from agenttop.live.frame import Frame
from agenttop.live.monitor import Monitor
from agenttop.model.agent import MAIN
from agenttop.sessions.bodies import read_body, read_excerpt
from agenttop.tui import keys
from agenttop.tui.back import step_back
from agenttop.tui.cost_rows import cost_rows
from agenttop.tui.frame_receiver import FrameReceiver
from agenttop.tui.hints import HintBar
from agenttop.tui.navigator import Navigator
from agenttop.tui.notifier import Notifier
from agenttop.tui.replay_controller import ReplayController
from agenttop.tui.report_controller import ReportController
from agenttop.tui.search_controller import SearchController
from agenttop.tui.share_controller import ShareController
from agenttop.tui.state import StateOwner
from agenttop.widgets.agents_view import AgentsView
from agenttop.widgets.banner import Banner, process_to_visit
from agenttop.widgets.cost_pane import CostPane
from agenttop.widgets.feed_pane import FeedPane
from agenttop.widgets.find_bar import BoundFindBar
from agenttop.widgets.header import Header
from agenttop.widgets.inspector import Inspector
from agenttop.widgets.items_view import ItemsView
from agenttop.widgets.limit_bar import LimitBar
from agenttop.widgets.lower_panes import LowerPanes
from agenttop.widgets.paint import RenderContext
from agenttop.widgets.panes import Panes
from agenttop.widgets.replay_bar import ReplayBar
from agenttop.widgets.strips import DepthStrip, GuardLine
from agenttop.widgets.text_view import TextView
from agenttop.widgets.tree_view import TreeView
from agenttop.widgets.types_view import TypesView
from agenttop.widgets.view_state import FIRST_TAB, LINT_ERROR, Bound, Focus, Problem, ViewState
from agenttop.world import World

if TYPE_CHECKING:
    from agenttop.widgets.icicle_view import IcicleView

_NEXT_ORDER = {None: "cost", "cost": "time", "time": None}  # None is the order of spawning.


class MainScreen(StateOwner):
    """Shows one session. Each `action_` method is a key of `keys.py`, and most hand over to a controller."""

    AUTO_FOCUS = "#agents"
    BINDINGS = keys.bindings(*keys.KEYS)

    def __init__(self, world: World, monitor: Monitor, notifier: Notifier, pinned: bool) -> None:
        super().__init__()
        self.set_reactive(StateOwner.state, ViewState(now=world.clock(), pinned=pinned))
        self._world = world
        self.monitor = monitor

        context = RenderContext(
            read=read_body, excerpt=read_excerpt, zone=world.zone, project=world.folder, home=world.home
        )
        self.types = TypesView()
        self.agents = AgentsView(context, projects_folder(world.claude_dir))
        self.inspector = Inspector(context)
        self._find_bar = BoundFindBar()
        self._feed_pane = FeedPane(context)
        self._cost_pane = CostPane(cost_rows)
        self._lower_panes = LowerPanes(self.inspector, self._feed_pane, self._cost_pane)
        self._panes = Panes(self.types, self.agents, self._lower_panes)

        self.finder = SearchController(self, self.agents, self.inspector)
        self.replayer = ReplayController(self, monitor)
        self._navigator = Navigator(self, self.agents, self.inspector)
        self.reporter = ReportController(self, world, self.agents, self._navigator)
        self._sharer = ShareController(self, self.inspector, self.reporter)
        self.feed = FrameReceiver(self, world, monitor, self.types, self.agents, self.finder, notifier)

    @property
    def frame(self) -> Frame | None:
        return self.state.frame

    def compose(self) -> ComposeResult:
        rows = (
            Header(self._world.options.budget),
            LimitBar(self._world.zone),
            Banner(),
            ReplayBar(self._world.zone),
            self._panes,
            DepthStrip(id="depths"),
            GuardLine(id="guard"),
        )
        below = (self.inspector, self._feed_pane, self._cost_pane)
        hints = HintBar()
        for widget in (*rows, *below, hints, self.types, self.agents, self._find_bar):
            if isinstance(widget, Bound):
                widget.data_bind(StateOwner.state)
        yield from rows
        yield self._lower_panes
        yield hints

    def on_mount(self) -> None:
        self.feed.start()
        self.replayer.start()
        self.on_resize()

    def on_resize(self) -> None:
        self._panes.share_out()

    def observed(self) -> dict[str, Any]:
        views: dict[Widget | None, Focus] = {
            self.agents: "agents",
            self.types: "types",
            self._find_bar.input: "find",
            self.inspector.text: "text",
            self.inspector.activity: "activity",
            self._feed_pane.view: "feed",
            self._cost_pane.view: "feed",
        }
        if report := self.reporter.view:
            views |= dict.fromkeys((report.upper, report.lower, report.text), "report")
        return {
            "focus": views.get(self.focused, self.state.focus),
            "agent_row": self.agents.cursor,
            "type_row": self.types.cursor,
            "text_match": self.inspector.view.match_place() if self.state.find.in_text else (0, 0),
        }

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return super().check_action(action, parameters) and keys.exists(action, self.state.replay_at is not None)

    def on_descendant_focus(self) -> None:
        self.change()

    on_tree_view_changed = on_text_view_searched = on_descendant_focus

    def on_key(self) -> None:
        self.feed.note_input()

    on_mouse_down = on_mouse_scroll_down = on_mouse_scroll_up = on_key

    # Moving and inspecting

    def focus_on(self, view: Widget, **fields: Any) -> None:
        """Focus a view, and change these fields of the state."""
        self.set_focus(view)
        self.change(**fields)

    def _return_to_agents(self, **fields: Any) -> None:
        """Leave the types or a report for the tree of agents, and change these fields of the state."""
        if self.focused is self.types or self.state.report:
            self.set_focus(self.agents)
        self.change(source="agents", following=False, **fields)

    def action_navigate(self, move: str) -> None:
        if move in ("left", "right") and self.state.focus == "text" and self.state.open_step is not None:
            self._navigator.turn_step(1 if move == "right" else -1)
            return
        if move == "right" and self.focused is self.inspector.activity:
            self._navigator.open_step()
            return
        view = self.focused if isinstance(self.focused, TreeView | TextView) else self.agents
        if self.state.following and view is self.agents:
            self.change(following=False)
        # The state follows by message, so that the cursor is painted before the inspector works.
        view.navigate(move)

    def action_scroll_inspector(self, move: str) -> None:
        if report := self.reporter.open_view:
            report.text.navigate(move)
        else:
            self.inspector.view.navigate(move)

    def action_pane(self, step: int) -> None:
        order = self._tab_order()
        index = order.index(self.focused) if self.focused in order else 0
        self.focus_on(order[(index + step) % len(order)], zoomed=False)

    def _tab_order(self) -> list[Widget]:
        """Return the views on show, in the order in which `tab` visits them."""
        if report := self.reporter.open_view:
            return report.views
        order: list[Widget] = [self.agents]
        if not (self.state.timeline or self.state.hides_types):
            order.append(self.types)
        order.append(self.inspector.view)
        return [*order, *self._lower_panes.lists]

    def action_tab(self, tab: str) -> None:
        if self.state.source == "types" and self.state.session:
            # A type has no prompt or result, but its first instance has.
            linked = (row.id for row in self.agents.rows if self.agents.is_linked(row))
            self.agents.reveal(next(linked, self.agents.cursor or MAIN))
            self._return_to_agents()
        if self.state.report:
            self._return_to_agents()
        self.change(tab=tab, open_step=None, whole=False)

    def action_whole(self) -> None:
        whole = not self.state.shows_whole
        self.action_tab("activity")
        self.change(whole=whole)
        self.focus_on(self.inspector.view, zoomed=True)

    def on_inspector_tab_clicked(self, event: Inspector.TabClicked) -> None:
        self.action_tab(event.tab)

    async def action_open(self) -> None:
        if self.state.report:
            await self.reporter.follow()
        elif isinstance(self.focused, ItemsView) and self.focused.item:
            self._follow_item(self.focused)
        elif self.focused is self.inspector.activity:
            self._navigator.enter_step()
        else:
            self.focus_on(self.inspector.view, zoomed=True)

    on_tree_view_chosen = action_open

    def _follow_item(self, view: ItemsView) -> None:
        """Go where the row under the cursor leads. A row that leads nowhere folds or unfolds."""
        if view.item and view.item.place:
            self._navigator.go_to(view.item.place)
        else:
            view.navigate("toggle")

    async def action_back(self) -> None:
        await step_back(self)

    async def action_copy(self) -> None:
        await self._sharer.copy()

    def action_copy_id(self, as_command: bool) -> None:
        self._sharer.copy_id(as_command)

    async def action_external(self) -> None:
        await self._sharer.open_outside()

    # Reports

    async def action_report(self, name: str) -> None:
        await self.reporter.toggle(name)

    def action_regroup(self) -> None:
        self.reporter.regroup()

    def action_neighbour(self, step: int) -> None:
        if self.state.report:
            self.reporter.move_root(step)
        else:
            self._navigator.turn_step(step)

    async def action_trace(self) -> None:
        await self.reporter.trace()

    async def action_matches(self) -> None:
        await self.reporter.list_matches()

    def on_icicle_view_chosen(self, event: IcicleView.Chosen) -> None:
        self.reporter.choose(event.agent)

    # Views of the tree

    def action_by_depth(self) -> None:
        self.change(by_depth=not self.state.by_depth)

    def action_hide_types(self) -> None:
        self._return_to_agents(hides_types=not self.state.hides_types)

    def action_stop(self) -> None:
        from agenttop.tui.stop_action import StopAction  # Kept off the first frame.

        StopAction(self, self.monitor, self._world).run()

    def action_sort(self) -> None:
        self.change(order=_NEXT_ORDER[self.state.order])

    def action_follow(self) -> None:
        self.change(following=not self.state.following)
        self.feed.follow_newest()

    def action_timeline(self) -> None:
        self.focus_on(self.agents, timeline=not self.state.timeline, zoomed=False)
        self.monitor.show_timeline(self.state.timeline)

    def action_problem(self) -> None:
        problem = self._navigator.next_problem()
        if problem is None:
            self.notify("No problem, finding or failed call.", timeout=2)
            return
        self.finder.set("")
        if problem.kind == LINT_ERROR:
            self._show_lint_error(problem)
            return
        self.agents.reveal(problem.row)
        tab = FIRST_TAB if problem.step is None else "activity"
        self._return_to_agents(problem=problem, tab=tab, open_step=problem.step)

    def _show_lint_error(self, problem: Problem) -> None:
        if self.state.timeline:
            self.action_timeline()
        self.change(hides_types=False, zoomed=False, following=False, report=None)
        self.types.reveal(problem.row)
        self.focus_on(self.types, problem=problem)

    # Find

    async def action_find(self) -> None:
        in_text = self.focused is self.inspector.view
        if in_text:
            self.change(following=False)
        else:
            self._return_to_agents()
        self.finder.start(in_text)
        if not self._find_bar.is_attached:  # Kept off the first frame.
            await self.mount(self._find_bar)
        self._find_bar.input.value = ""
        self.focus_on(self._find_bar.input)

    def on_input_changed(self, event: Input.Changed) -> None:
        self.finder.set(event.value)

    def on_input_submitted(self) -> None:
        self.focus_on(self.inspector.view if self.state.find.in_text else self.agents)
        if self.state.focus != "text":  # A text is at its first match already.
            self.finder.go(1)

    def action_match(self, direction: int) -> None:
        self.finder.go(direction)

    # Replay

    def action_replay(self) -> None:
        self.replayer.toggle()

    def action_play(self) -> None:
        self.replayer.play_or_pause()

    def action_step(self, steps: int) -> None:
        self.replayer.step(steps)

    def action_seek(self, tenths: int) -> None:
        self.replayer.seek(tenths)

    def on_replay_bar_sought(self, event: ReplayBar.Sought) -> None:
        self.replayer.seek_to(event.share)

    # Other screens

    def action_newer(self) -> None:
        if self.frame and self.frame.newer:
            self.feed.open(self.frame.newer, pinned=False)
        else:
            self.notify("No newer session has begun. s lists them all.", timeout=2)

    async def action_sessions(self) -> None:
        await self.app.run_action("board(True)")

    async def action_tmux(self) -> None:
        from agenttop.tui.tmux import go_to_pane  # Kept off the first frame.

        process = process_to_visit(self.frame) if self.frame else None
        if process:
            await go_to_pane(self.app, process.pane, process.pid)
        else:
            self.notify("This session has no tmux pane to go to.", timeout=2)

    def action_help(self) -> None:
        from agenttop.tui.legend import marks_on
        from agenttop.tui.screens.help import HelpScreen

        # One screen is reused, since Textual's caches hold on to the lines of every screen that it has closed.
        if not self.app.is_screen_installed("help"):
            self.app.install_screen(HelpScreen(), "help")
        self.app.get_screen("help", HelpScreen).explain(self.state, marks_on(self))
        self.app.push_screen("help")
