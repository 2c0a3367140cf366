"""This module shows findings, each with its evidence and its fix."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from agenttop.features.findings.rows import SEVERITY_MARKS
from agenttop.model.finding import Finding
from agenttop.text.lines import line
from agenttop.widgets.pages.blocks import Block, Field


def finding_fields(findings: Iterable[Finding]) -> Iterator[Block]:
    for finding in findings:
        name = f"{SEVERITY_MARKS[finding.severity]} {finding.rule}"
        if finding.line:
            name += f", line {finding.line}"
        yield Field(finding.severity, line((name, finding.severity), ": ", finding.message))
        yield Field("fix", finding.fix)
