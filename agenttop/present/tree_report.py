"""A session as a printed table."""

from __future__ import annotations

from collections.abc import Iterator

from rich.text import Text

from agenttop.analysis.tally import Tally, by_depth
from agenttop.model.session import Session
from agenttop.model.types import Limit
from agenttop.present import words
from agenttop.present.agent_rows import agent_row, columns_for, titles
from agenttop.present.lines import fit, joined, line, spread, status_word
from agenttop.present.outline import flatten, guide_within
from agenttop.present.summary import caveats, damage_notes, depth_strip, liveness_label


def tree_report(session: Session, limit: Limit, width: int, now: float) -> Iterator[Text]:
    agents, total = session.agents, session.main.subtree
    yield fit(joined([(words.folder_name(session.cwd), "heading"), (session.title, "strong")]), width)
    figures = [words.plural(len(agents) - 1, "subagent"), f"{words.tokens(total)} tokens"]
    yield joined([session.id[:8], liveness_label(session.liveness), *figures, f"{words.cost(total)} at list prices"])
    yield line()
    rows = flatten([session.main.id], lambda key: agents[key].children)
    columns = columns_for(width, (len(row.guide) + 2 + len(agents[row.id].description) for row in rows))
    yield spread(line(("task", "muted")), titles(columns), width)
    for row in rows:
        yield agent_row(agents[row.id]._replace(reason=None), guide_within(row, width // 3), None, columns, width, now)
    yield line()
    yield depth_strip({depth: Tally.of(level) for depth, level in by_depth(session).items()}, limit, width)
    notes = [
        *(
            line(status_word(a.status), f"  {a.description}: ", (a.reason, "muted"))
            for a in agents.values()
            if a.reason
        ),
        *(line((note, "warning")) for note in damage_notes(session)),
        *(line((note, "muted")) for note in caveats(session)),
    ]
    if notes:
        yield from (line(), *notes)
