"""Sessions as rows of a list: known at a glance first, and in full once they have been read."""

from __future__ import annotations

import os
from collections.abc import Iterator

from agenttop.claude.layout import Heads, session_id
from agenttop.claude.project import last_time
from agenttop.claude.transcripts.rows import summary_of
from agenttop.library.bodies import read_body
from agenttop.library.inherit import counted_once
from agenttop.library.scan import find_sessions, newest_first, summaries
from agenttop.model.summary import Listed, Summary
from agenttop.world import World


def listed(summary: Summary) -> Listed:
    title = summary_of(read_body(summary.title)) if summary.title else ""
    title = title or ("(no prompt)" if os.path.exists(summary.path) else "(only its subagents are on disk)")
    return Listed(summary.id, summary.path, summary.cwd, title, summary.last_at or 0.0, summary)


def listings(world: World, everywhere: bool) -> Iterator[dict[str, Listed]]:
    """The list again and again, by path, each time with more figures in it."""
    sessions, heads = find_sessions(world, everywhere), Heads()
    rows = {path: Listed(session_id(path), path, heads.of(path).cwd, "", last_time(path), None) for path in sessions}
    yield rows
    read = []
    for summary in summaries(world, {path: sessions[path] for path in sorted(rows, key=lambda p: -rows[p].last_at)}):
        read.append(summary)
        rows[summary.path] = listed(summary)
        yield rows
    yield {each.path: rows[each.path]._replace(summary=each) for each in newest_first(counted_once(read, world.price))}
