"""A run as a report for a pull request or a bug. Text from files stands only in code spans and fences."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from datetime import UTC

from agenttop.insight.rules.common import by_cause
from agenttop.insight.shape import shapes
from agenttop.insight.tally import Tally, by_depth
from agenttop.model.agent import Agent
from agenttop.model.finding import Finding
from agenttop.model.session import Session
from agenttop.model.text import ReadBody
from agenttop.text import words
from agenttop.text.safe import one_line, safe
from agenttop.text.shape_lines import shape_fields
from agenttop.text.summary import caveats, damage_notes
from agenttop.text.tree_report import agent_table

_TREE_WIDTH = 112


def report(session: Session, findings: Sequence[Finding], now: float, read: ReadBody | None) -> str:
    """With `read`, prompts, results and tool text are included."""
    return "\n\n".join(_sections(session, findings, now, read)) + "\n"


def _sections(session: Session, findings: Sequence[Finding], now: float, read: ReadBody | None) -> Iterator[str]:
    main, agents = session.main, session.agents
    yield f"# Claude Code run {_span(session.title or session.id[:8])}"
    facts = [
        session.cwd and _span(words.folder_name(session.cwd)),
        main.started and words.clock(main.started, UTC, "%Y-%m-%d %H:%M UTC"),
        words.duration(main.seconds(now)),
        words.plural(len(agents) - 1, "subagent"),
        f"{words.tokens(main.subtree)} tokens",
        f"{_span(words.cost(main.subtree))} at list prices",
        session.version and f"Claude Code {_span(session.version)}",
    ]
    yield " · ".join(str(fact) for fact in facts if fact)
    yield "## Agents"
    lines = [line.plain.rstrip() for line in agent_table(session, main, findings, _TREE_WIDTH, now)]
    if (shape := shapes(session, main)[main.id]).depth:
        lines += ["", *(f"{name:<8}{text.plain}" for name, text in shape_fields(shape).items())]
    yield _fence("\n".join([*lines, *(f"\n{note}" for note in (*damage_notes(session), *caveats(session)))]))
    yield from _costs("depth", {str(depth): level for depth, level in sorted(by_depth(session).items())})
    yield from _costs("type", by_cause(agents.values(), lambda agent: _span(agent.type or "unknown", in_table=True)))
    if wrong := [agent for agent in agents.values() if agent.reason]:
        yield "## What went wrong"
        yield "\n".join(f"- **{a.status}** {_span(a.description)}: {_span(a.reason or '')}" for a in wrong)
    yield "## Findings"
    for finding in findings:
        yield f"**{finding.rule}** ({finding.severity}) on {_span(agents[finding.agent or main.id].description)}"
        yield _fence(f"{finding.message}\nFix: {finding.fix}")
    if not findings:
        yield "None."
    if read:
        yield "## Content"
        yield from (section for agent in agents.values() for section in _content(agent, read))


def _costs(name: str, groups: Mapping[str, Sequence[Agent]]) -> Iterator[str]:
    rows = [f"| {name.capitalize()} | Agents | Requests | Tokens | Cost |", "|---|--:|--:|--:|--:|"]
    for key, members in groups.items():
        spend = Tally.of(members).spend
        rows.append(
            f"| {key} | {len(members)} | {spend.requests} | {words.tokens(spend)} | {_span(words.cost(spend))} |"
        )
    yield from (f"## Cost by {name}", "\n".join(rows))


def _content(agent: Agent, read: ReadBody) -> Iterator[str]:
    yield f"### {_span(agent.description)}"
    if agent.prompt:
        yield from ("Prompt:", _fence(read(agent.prompt)))
    for step in agent.work.steps:
        if step.kind == "call":
            yield from (f"{_span(step.tool)} call:", _fence(read(step.body)))
            yield from ("Error:" if step.error else "Output:", _fence(read(step.output))) if step.output else ()
    if agent.result:
        yield from ("Result:", _fence("\n\n".join(map(read, agent.result))))


def _ticks(text: str, least: int) -> str:
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", text))])


def _span(text: str, in_table: bool = False) -> str:
    """Unlike a backslash, a code span also keeps @names and #numbers from becoming links."""
    text = one_line(text).strip() or "?"
    ticks, gap = _ticks(text, 1), " " * ("`" in text)
    return ticks + gap + (text.replace("|", "\\|") if in_table else text) + gap + ticks


def _fence(text: str) -> str:
    text = safe(text)
    return f"{_ticks(text, 3)}text\n{text}\n{_ticks(text, 3)}"
