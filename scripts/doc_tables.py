"""Rewrites the tables in docs/ that come from the code. With --check, fails if one is out of date."""

from __future__ import annotations

import re
import sys
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from agenttop.features.planning.type_rows import MARKS
from agenttop.model.finding import LINT_RULES, RUN_RULES, Rule
from agenttop.tui.keys import KEYS


def table(titles: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [f"| {' | '.join(row)} |\n" for row in (titles, *rows)]
    return "".join([lines[0], "|---" * len(titles) + "|\n", *lines[1:]])


def rules(them: Mapping[str, Rule]) -> str:
    return table(
        ["Rule", "Severity", "Meaning"], ([f"`{name}`", rule.severity, rule.meaning] for name, rule in them.items())
    )


TABLES = {
    "findings": rules(RUN_RULES),
    "lint": rules(LINT_RULES),
    "keys": table(["Key", "Action"], ([f"`{key.shown}`", key.help] for key in KEYS.values())),
    "marks": table(["Mark", "Meaning"], ([f"`{mark}`", meaning] for mark, (_, meaning) in MARKS.items())),
}

if __name__ == "__main__":
    for page in sorted((Path(__file__).resolve().parent.parent / "docs").glob("*.md")):
        old = page.read_text(encoding="utf-8")
        new = re.sub(r"(<!-- (\w+) -->\n).*?(<!-- end -->)", lambda m: m[1] + TABLES[m[2]] + m[3], old, flags=re.S)
        if new != old and "--check" in sys.argv:
            sys.exit(f"{page.name} is out of date: run `make docs`")
        if new != old:
            page.write_text(new, encoding="utf-8")
