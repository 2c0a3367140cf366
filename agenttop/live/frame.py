"""Everything that the screen shows at one moment, worked out away from the event loop."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Mapping, Sequence

from agenttop.claude.liveness import Registration
from agenttop.cost.prices import Prices
from agenttop.features.findings.diagnose import problems
from agenttop.features.planning.type_graph import TypeGraph, type_graph
from agenttop.features.planning.type_tree import TypeNode, TypeTree, type_tree
from agenttop.features.tree.timeline import Timeline
from agenttop.model.agent import MAIN
from agenttop.model.event import Event
from agenttop.model.finding import Finding
from agenttop.model.outlook import LimitOutlook
from agenttop.model.record import Record
from agenttop.model.session import Session
from agenttop.model.tally import Tally, by_depth
from agenttop.model.types import Catalog, DepthLimit

_LIST_PRICES = Prices({})
_CHEAP_REQUESTS = 200  # Up to this many, every pane follows every write.


class ReplayPosition(Record, frozen=True):
    """Where a replay stands."""

    at: float
    moments: tuple[float, ...]  # These are all the times at which the session wrote something.

    @property
    def at_end(self) -> bool:
        return self.at >= self.moments[-1]

    @property
    def step(self) -> int:
        """The number of moments that have passed."""
        return bisect_right(self.moments, self.at)

    def now(self, real: float) -> float:
        """Return the time that the replay takes for now. After its last row, a session is as it is today."""
        return real if self.at_end else self.at


class Frame(Record, frozen=True, kw_only=True):
    """The reader thread builds a frame, and the screen only draws it."""

    session: Session | None
    graph: TypeGraph
    types: TypeTree
    levels: Mapping[int, Tally]
    limit: DepthLimit
    findings: tuple[Finding, ...] = ()
    problems: tuple[str, ...] = ()  # These are the ids of the agents that `!` goes to first.
    noted: tuple[str, ...] = ()  # These agents have only a note, and `!` goes to them last.
    timeline: Timeline | None = None  # It is worked out only while it is on show.
    replay: ReplayPosition | None = None
    lint: tuple[Finding, ...] = ()
    orders: frozenset[str] = frozenset()  # The user has ordered these agents to stop.
    plugin_obeys: bool = False  # The plugin runs in the session, so orders need no guard.
    stopping: frozenset[str] = frozenset()  # These agents are at or below an order, and have yet to stop.
    pauses: frozenset[str] = frozenset()  # The user has paused these agents.
    pausing: frozenset[str] = frozenset()  # These agents are at or below a pause, and still run.
    outlook: LimitOutlook = LimitOutlook()  # This says how a subscription's limits stand.
    project: str = ""
    prices: Prices = _LIST_PRICES
    newer: str | None = None  # This is the transcript of a session that began after this one.
    elsewhere: tuple[Registration, ...] = ()  # These other sessions wait for a permission.
    process: Registration | None = None  # This runs the session, or its teammate that asks.
    events: tuple[Event, ...] = ()  # These hold now, and may have been told already.
    progress: float | None = None  # This is the share that is read, while files are still being read.
    failure: str | None = None  # This says why the reader stopped.

    @property
    def details_may_lag(self) -> bool:
        """This is true if the session is so long that the panes which go through all of it may follow its rows."""
        if self.session is None or self.replay or self.progress is not None:
            return False
        return self.session.main.subtree.requests > _CHEAP_REQUESTS

    @property
    def faulty_types(self) -> list[str]:
        """These are the ids of the types' rows whose files have a lint error, with one row for each file."""
        paths = [finding.path for finding in self.lint if finding.severity == "error" and finding.path]
        if not paths:
            return []
        rows = {}
        for key, node in self.types.nodes.items():
            file = node.skipped or node.type
            if file and not node.repeat:
                rows[file.path] = key
        return [rows[path] for path in dict.fromkeys(paths) if path in rows]

    def lint_on(self, node: TypeNode) -> list[Finding]:
        """Return the findings in a row's file, or in all the files of a group."""
        if node.skipped:
            return self._lint_in(node.skipped.path)
        if node.type:
            return self._lint_in(node.type.path)
        findings = []
        for child in node.children:
            findings += self.lint_on(self.types.nodes[child])
        return findings

    def _lint_in(self, path: str | None) -> list[Finding]:
        return [finding for finding in self.lint if finding.path == path]


def frame_of(session: Session | None, catalog: Catalog, limit: DepthLimit, findings: Sequence[Finding] = ()) -> Frame:
    """Return a frame with what follows from the session and the definitions alone."""
    if session is None:
        graph = type_graph(catalog)
        return Frame(session=None, graph=graph, types=type_tree(graph), levels={}, limit=limit)
    graph = type_graph(catalog, [session], session.listed_types, session.main.type or MAIN)
    levels = {depth: Tally.of_spawns(agents) for depth, agents in by_depth(session).items()}
    serious, noted = problems(session, findings)
    return Frame(
        session=session,
        graph=graph,
        types=type_tree(graph),
        levels=levels,
        limit=limit,
        findings=tuple(findings),
        problems=serious,
        noted=noted,
    )
