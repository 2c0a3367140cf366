"""This module writes a run as a report for a pull request or a bug.

Text from files stands only in code spans and fences. Each section is a series of Markdown blocks.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from datetime import UTC

from agenttop.cost.prices import Prices
from agenttop.features.findings.rules.common import by_cause
from agenttop.features.profile.advice import Advice
from agenttop.features.profile.advice_rows import kind_of, places_of
from agenttop.features.profile.groups import SessionSample, cost_of, grouped
from agenttop.features.profile.labels import ESTIMATES, label_of
from agenttop.features.profile.nesting import nesting_line, nesting_profiler
from agenttop.features.tree.report import agent_table
from agenttop.features.tree.shape_lines import shape_fields
from agenttop.model.agent import Agent
from agenttop.model.finding import Finding
from agenttop.model.profile import CAUSES
from agenttop.model.session import Session
from agenttop.model.shape import shapes
from agenttop.model.tally import Tally, by_depth
from agenttop.model.text import ReadBody, ReadExcerpt
from agenttop.model.types import Catalog
from agenttop.text import words
from agenttop.text.safe import one_line, safe
from agenttop.text.summary import caveats, damage_notes

_TREE_WIDTH = 112


def report(
    session: Session,
    findings: Sequence[Finding],
    profile_sections: Iterable[str],
    prices: Prices,
    catalog: Catalog,
    now: float,
    read: ReadBody | None,
) -> Iterator[str]:
    """Yield the report in pieces. With `read`, it includes prompts, results and tool text, which can be very large."""
    agents = session.agents.values()
    levels = {str(depth): level for depth, level in sorted(by_depth(session).items())}
    types = by_cause(agents, lambda agent: _code_cell(agent.type or "unknown"))
    blocks = [
        *_title_section(session, now),
        *_agents_section(session, findings, prices, catalog, now),
        *profile_sections,
        *_cost_section("depth", levels),
        *_cost_section("type", types),
        *_failures_section(session),
        *_findings_section(session, findings),
    ]
    yield "\n\n".join(blocks)
    if read:
        yield "\n\n## Content"
        for agent in agents:
            for block in _content_section(agent, read):
                yield f"\n\n{block}"
    yield "\n"


def cause_section(session: Session, samples: Sequence[SessionSample], excerpt: ReadExcerpt | None) -> Iterator[str]:
    """Yield the cost by cause. With `excerpt`, the costliest thing under each cause is named."""
    if not samples:
        return
    if excerpt:
        rows = ["| Cause | Cost | Share | Costliest |", "|---|--:|--:|---|"]
    else:
        rows = ["| Cause | Cost | Share |", "|---|--:|--:|"]
    total = cost_of(samples)
    for _, group in grouped(samples, "cause"):
        cost = cost_of(group)
        costliest = max((sample for _, sample in group), key=lambda sample: sample.cost)
        cells = [CAUSES[costliest.cause], _code(words.dollars(cost)), words.percent(cost / total)]
        if excerpt:
            cells.append(_code_cell(label_of(session, costliest, excerpt)))
        rows.append(_table_row(cells))
    yield "## Cost by cause"
    yield "\n".join(rows)
    yield ESTIMATES


def savings_section(advice: Advice, short_path: Callable[[str], str]) -> Iterator[str]:
    """Yield the changes that would have saved money."""
    if not advice.savings:
        return
    rows = ["| Saves | Change | File | |", "|--:|---|---|---|"]
    for saving in advice.savings:
        changes = ", ".join(_code_cell(str(change)) for change in saving.changes)
        paths = ", ".join(_code_cell(path) for path in places_of(saving, short_path))
        rows.append(_table_row([_code(words.dollars(saving.saves)), changes, paths, kind_of(saving)]))
    yield "## Savings"
    yield "\n".join(rows)


def _title_section(session: Session, now: float) -> Iterator[str]:
    main = session.main
    facts = []
    if session.cwd:
        facts.append(_code(words.folder_name(session.cwd)))
    if main.started:
        facts.append(words.clock(main.started, UTC, "%Y-%m-%d %H:%M UTC"))
    facts.append(words.duration(main.seconds(now)))
    facts.append(words.plural(session.spawned, "subagent"))
    facts.append(f"{words.tokens(main.subtree)} tokens")
    facts.append(f"{_code(words.cost(main.subtree))} at list prices")
    if session.version:
        facts.append(f"Claude Code {_code(session.version)}")
    yield f"# Claude Code run {_code(session.title or session.id[:8])}"
    yield " · ".join(fact for fact in facts if fact)


def _agents_section(
    session: Session, findings: Sequence[Finding], prices: Prices, catalog: Catalog, now: float
) -> Iterator[str]:
    main = session.main
    lines = [line.plain.rstrip() for line in agent_table(session, main, findings, _TREE_WIDTH, now)]
    shape = shapes(session, main)[main.id]
    if shape.depth:
        lines.append("")
        fields = shape_fields(shape, nesting_line(session, main, nesting_profiler(prices), catalog))
        lines.extend(f"{name:<8}{text.plain}" for name, text in fields.items())
    for note in (*damage_notes(session), *caveats(session)):
        lines += ["", note]
    yield "## Agents"
    yield _fence("\n".join(lines))


def _cost_section(name: str, groups: Mapping[str, Sequence[Agent]]) -> Iterator[str]:
    rows = [f"| {name.capitalize()} | Agents | Requests | Tokens | Cost |", "|---|--:|--:|--:|--:|"]
    for key, members in groups.items():
        spend = Tally.of(members).spend
        count = sum(agent.ran for agent in members)
        rows.append(_table_row([key, count, spend.requests, words.tokens(spend), _code(words.cost(spend))]))
    yield f"## Cost by {name}"
    yield "\n".join(rows)


def _failures_section(session: Session) -> Iterator[str]:
    items = [
        f"- **{agent.status}** {_code(agent.description)}: {_code(agent.reason)}"
        for agent in session.agents.values()
        if agent.reason
    ]
    if items:
        yield "## What went wrong"
        yield "\n".join(items)


def _findings_section(session: Session, findings: Sequence[Finding]) -> Iterator[str]:
    yield "## Findings"
    for finding in findings:
        agent = session.agents[finding.agent or session.main.id]
        yield f"**{finding.rule}** ({finding.severity}) on {_code(agent.description)}"
        yield _fence(f"{finding.message}\nFix: {finding.fix}")
    if not findings:
        yield "None."


def _content_section(agent: Agent, read: ReadBody) -> Iterator[str]:
    yield f"### {_code(agent.description)}"
    if agent.prompt:
        yield "Prompt:"
        yield _fence(read(agent.prompt))
    for step in agent.work.steps:
        if step.kind != "call":
            continue
        yield f"{_code(step.tool)} call:"
        yield _fence(read(step.body))
        if step.output:
            yield "Error:" if step.error else "Output:"
            yield _fence(read(step.output))
    if agent.result:
        yield "Result:"
        yield _fence("\n\n".join(map(read, agent.result)))


def _table_row(cells: Iterable[object]) -> str:
    return f"| {' | '.join(map(str, cells))} |"


def _code(text: str) -> str:
    """Return a code span. Unlike a backslash, it also keeps @names and #numbers from becoming links."""
    text = one_line(text).strip() or "?"
    ticks = _backticks(text, least=1)
    if "`" in text:
        text = f" {text} "
    return f"{ticks}{text}{ticks}"


def _code_cell(text: str) -> str:
    """Return a code span for a table, where a bare bar would end the cell."""
    return _code(text).replace("|", "\\|")


def _fence(text: str) -> str:
    text = safe(text)
    ticks = _backticks(text, least=3)
    return f"{ticks}text\n{text}\n{ticks}"


def _backticks(text: str, least: int) -> str:
    """Return a run of backticks that is longer than any in the text, so that the text cannot close it."""
    if "`" not in text:  # This is many times quicker than a search.
        return "`" * least
    longest_run = max(map(len, re.findall("`+", text)), default=0)
    return "`" * max(least, longest_run + 1)
