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
from agenttop.model.finding import Finding
from agenttop.model.record import Record
from agenttop.model.session import Session
from agenttop.model.tally import Tally, by_depth
from agenttop.model.types import Catalog, DepthLimit

_LIST_PRICES = Prices({})


class ReplayPosition(Record, frozen=True):
    at: float
    moments: tuple[float, ...]  # Every time at which the session wrote something.

    @property
    def at_end(self) -> bool:
        return self.at >= self.moments[-1]

    @property
    def step(self) -> int:
        return bisect_right(self.moments, self.at)

    def now(self, real: float) -> float:
        """After its last row, a session is as it is today."""
        return real if self.at_end else self.at


class Frame(Record, frozen=True, kw_only=True):
    session: Session | None
    graph: TypeGraph
    types: TypeTree
    levels: Mapping[int, Tally]
    limit: DepthLimit
    findings: tuple[Finding, ...] = ()
    problems: tuple[str, ...] = ()  # Ids of the agents that `!` goes to,
    noted: tuple[str, ...] = ()  # and after them of those with only a note.
    timeline: Timeline | None = None  # Only while it is on show.
    replay: ReplayPosition | None = None
    lint: tuple[Finding, ...] = ()
    orders: frozenset[str] = frozenset()  # The agents that the user has ordered to stop,
    stopping: frozenset[str] = frozenset()  # and those at or below them that have yet to.
    project: str = ""
    prices: Prices = _LIST_PRICES
    newer: str | None = None  # The transcript of a session that began after this one.
    elsewhere: tuple[Registration, ...] = ()  # The other sessions that wait for a permission.
    progress: float | None = None  # While files are still being read.
    failure: str | None = None  # Why the reader stopped.

    def lint_on(self, node: TypeNode) -> list[Finding]:
        """The findings in a row's file, or in those of a group."""
        if node.type is None and node.skipped is None:
            return [finding for child in node.children for finding in self.lint_on(self.types.nodes[child])]
        path = node.skipped.path if node.skipped else node.type and node.type.path
        return [finding for finding in self.lint if finding.path == path]


def frame_of(session: Session | None, catalog: Catalog, limit: DepthLimit, findings: Sequence[Finding] = ()) -> Frame:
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
