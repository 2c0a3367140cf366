"""Everything that the screen shows at one moment, worked out away from the event loop."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

from agenttop.analysis.tally import Tally, by_depth
from agenttop.analysis.type_graph import TypeGraph, type_graph
from agenttop.analysis.type_tree import TypeTree, type_tree
from agenttop.model.agent import MAIN
from agenttop.model.run import runs_of
from agenttop.model.session import Session
from agenttop.model.types import Catalog, Limit


class Frame(NamedTuple):
    session: Session | None
    graph: TypeGraph
    types: TypeTree
    levels: Mapping[int, Tally]
    limit: Limit
    project: str = ""
    newer: str | None = None  # The transcript of a session that began after this one.
    progress: float | None = None  # While files are still being read.
    failure: str | None = None  # Why the reader stopped.


def frame_of(session: Session | None, catalog: Catalog, limit: Limit) -> Frame:
    if session is None:
        agent = catalog.settings.main_agent
        graph = type_graph(catalog, root=agent.value if agent else MAIN)
        return Frame(None, graph, type_tree(graph), {}, limit)
    graph = type_graph(catalog, runs_of(session), session.listed_types, session.main.type or MAIN)
    levels = {depth: Tally.of(agents) for depth, agents in by_depth(session).items()}
    return Frame(session, graph, type_tree(graph), levels, limit)
