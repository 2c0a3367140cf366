"""A run as a report for a pull request or a bug. Text from files stands only in code spans and fences."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from datetime import UTC

from agenttop.features.findings.rules.common import by_cause
from agenttop.features.profile.advice import Advice
from agenttop.features.profile.advice_rows import kind_of, places_of
from agenttop.features.profile.groups import Placed, cost_of, grouped
from agenttop.features.profile.labels import ESTIMATES, label_of
from agenttop.features.tree.report import agent_table
from agenttop.features.tree.shape_lines import shape_fields
from agenttop.model.agent import Agent
from agenttop.model.finding import Finding
from agenttop.model.profile import CAUSES
from agenttop.model.session import Session
from agenttop.model.shape import shapes
from agenttop.model.tally import Tally, by_depth
from agenttop.model.text import ReadBody, ReadExcerpt
from agenttop.text import words
from agenttop.text.safe import one_line, safe
from agenttop.text.summary import caveats, damage_notes

_TREE_WIDTH = 112


def report(session: Session, findings: Sequence[Finding], why: Iterable[str], now: float, read: ReadBody | None) -> str:
    """With `read`, prompts, results and tool text are included."""
    return "\n\n".join(_sections(session, findings, why, now, read)) + "\n"


def _sections(
    session: Session, findings: Sequence[Finding], why: Iterable[str], now: float, read: ReadBody | None
) -> Iterator[str]:
    main, agents = session.main, session.agents
    yield f"# Claude Code run {_span(session.title or session.id[:8])}"
    facts = [
        session.cwd and _span(words.folder_name(session.cwd)),
        main.started and words.clock(main.started, UTC, "%Y-%m-%d %H:%M UTC"),
        words.duration(main.seconds(now)),
        words.plural(session.spawned, "subagent"),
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
    yield from why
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


def why(
    session: Session,
    samples: Sequence[Placed],
    advice: Advice,
    short: Callable[[str], str],
    excerpt: ReadExcerpt | None,
) -> Iterator[str]:
    """The causes and savings. With `excerpt`, the costliest thing under each cause is named."""
    rows = ["| Cause | Cost | Share |" + " Costliest |" * bool(excerpt), "|---|--:|--:|" + "---|" * bool(excerpt)]
    for _, its in grouped(samples, "cause"):
        cost, top = cost_of(its), max((sample for _, sample in its), key=lambda sample: sample.cost)
        cells = [CAUSES[top.cause], _span(words.dollars(cost)), words.percent(cost / cost_of(samples))]
        cells += [_span(label_of(session, top, excerpt), in_table=True)] if excerpt else []
        rows.append(f"| {' | '.join(cells)} |")
    if samples:
        yield from ("## Cost by cause", "\n".join(rows), ESTIMATES)
    rows = ["| Saves | Change | File | |", "|--:|---|---|---|"]
    for saving in advice.savings:
        changes, paths = map(str, saving.changes), places_of(saving, short)
        cells = [", ".join(_span(each, in_table=True) for each in its) for its in (changes, paths)]
        rows.append(f"| {_span(words.dollars(saving.saves))} | {' | '.join(cells)} | {kind_of(saving)} |")
    if advice.savings:
        yield from ("## Savings", "\n".join(rows))


def _costs(name: str, groups: Mapping[str, Sequence[Agent]]) -> Iterator[str]:
    rows = [f"| {name.capitalize()} | Agents | Requests | Tokens | Cost |", "|---|--:|--:|--:|--:|"]
    for key, members in groups.items():
        spend = Tally.of(members).spend
        count = sum(agent.ran for agent in members)
        rows.append(f"| {key} | {count} | {spend.requests} | {words.tokens(spend)} | {_span(words.cost(spend))} |")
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
