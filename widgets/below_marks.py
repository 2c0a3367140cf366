"""These marks say on an agent's row what became of the agents below it."""

from __future__ import annotations

from typing import NamedTuple

from agenttop.features.findings.rows import worst_mark
from agenttop.live.frame import Frame
from agenttop.model.agent import ACTIVE, WENT_WRONG, Agent, Status
from agenttop.model.session import Session
from agenttop.model.tally import Tally, worst
from agenttop.text.lines import Part, counts, glyph, joined, line
from agenttop.text.styled import Text

_UNFINISHED = WENT_WRONG | {Status.STOPPED}


class BelowMarks(NamedTuple):
    """This record holds a row's mark for each state of its fold."""

    folded: Text
    unfolded: Text


def looks_well(agent: Agent) -> bool:
    """Say whether the agent's own status would let a reader think that all below it went well."""
    return agent.status not in ACTIVE and agent.status not in _UNFINISHED


def below_marks(agent: Agent, frame: Frame, session: Session) -> BelowMarks:
    """Return the marks of an agent that has children."""
    below = [other for other in session.subtree(agent) if other is not agent]
    unfinished = Tally.of_spawns([other for other in below if other.status in _UNFINISHED])
    unfolded = Text()
    if unfinished.agents:
        unfolded = line((" ↳", "muted"), counts(unfinished))
    return BelowMarks(folded=_fold_summary(below, frame), unfolded=unfolded)


def _fold_summary(below: list[Agent], frame: Frame) -> Text:
    """Say what a folded row hides: how many agents, their worst status, each way that one ended badly, any warning."""
    statuses = {agent.status for agent in below}
    shown = ({worst(statuses)} | (statuses & _UNFINISHED)) - {Status.DONE}
    ids = {agent.id for agent in below}
    warnings = [finding for finding in frame.findings if finding.agent in ids and finding.severity != "note"]
    parts: list[Part] = [(f"▸{len(below)}", "muted")]
    parts += [glyph(status) for status in Status if status in shown]
    parts.append(worst_mark(warnings))
    return line(" ", joined(parts, " "))
