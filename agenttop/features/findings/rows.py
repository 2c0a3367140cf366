"""Shows findings as marks and as text."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence

from agenttop.model.finding import SEVERITIES, Finding, Severity
from agenttop.text import words
from agenttop.text.lines import joined, line
from agenttop.text.styled import Text

SEVERITY_MARKS: dict[Severity, str] = {"error": "▲", "warning": "△", "note": "◇"}
_PLACES_SHOWN = 4


def worst_mark(findings: Iterable[Finding]) -> Text:
    """Return the mark of the gravest finding, or an empty text."""
    present = {finding.severity for finding in findings}
    for severity in SEVERITIES:
        if severity in present:
            return line((SEVERITY_MARKS[severity], severity))
    return line()


def row_marks(findings: Iterable[Finding]) -> dict[str | None, Text]:
    """Return each agent's gravest mark. A warning marks every agent that it is about, and a note only the first."""
    marks: dict[str | None, Text] = {}
    for finding in sorted(findings, key=lambda finding: -SEVERITIES.index(finding.severity)):
        about = (finding.agent,) if finding.severity == "note" else (finding.agent, *finding.others)
        marks |= dict.fromkeys(about, line(" ", (SEVERITY_MARKS[finding.severity], finding.severity)))
    return marks


def totals(findings: Sequence[Finding]) -> Text:
    """Return the number of findings of each severity, in words."""
    counts = Counter(finding.severity for finding in findings)
    parts = [(words.plural(counts[severity], severity), severity) for severity in SEVERITIES if counts[severity]]
    return joined(parts, ", ")


def findings_report(findings: Sequence[Finding], place: Callable[[Finding], str]) -> Iterator[Text]:
    """Yield the printed lines. Findings that say the same thing are said once, with their places."""
    groups: dict[tuple[str, ...], list[Finding]] = {}
    for finding in findings:
        groups.setdefault((finding.rule, finding.severity, finding.message, finding.fix), []).append(finding)
    for same in groups.values():
        first = same[0]
        yield line((f"{first.severity}[{first.rule}]", first.severity), " ", first.message)
        for finding in same[:_PLACES_SHOWN]:
            yield line("  ", (place(finding), "accent"))
        if len(same) > _PLACES_SHOWN:
            yield line((f"  and {len(same) - _PLACES_SHOWN} more; --json lists them", "muted"))
        yield line(("  fix: ", "muted"), first.fix)
        yield line()
