"""Our lines measure, cut, wrap and paint as rich's do."""

import re
import subprocess
import sys

from hypothesis import given
from hypothesis import strategies as st
from rich import cells
from rich.text import Text as RichText

from agenttop.features.findings.rows import row_marks
from agenttop.model.finding import Finding
from agenttop.text.lines import fit, line
from agenttop.text.safe import one_line
from agenttop.text.styled import is_narrow
from agenttop.themes.palettes import DARK

CONSOLE = DARK.console(force_terminal=True)
texts = st.text("ab  …✓é日❤👩\u0301\u200d\ufe0f\u3000\t\x1b\u202e", max_size=9)
parts = st.lists(st.tuples(texts, st.sampled_from(["", "muted", "strong"])), max_size=5)


def by_rich(pieces):
    return RichText.assemble(*((one_line(text), style) for text, style in pieces))


def look(text):
    return text.cell_len, [(each, segment.style or None) for segment in text.render(CONSOLE) for each in segment.text]


def test_what_passes_for_narrow_is_safe_and_one_cell_wide():
    narrow = list(filter(is_narrow, map(chr, range(0x3000))))
    assert all(cells.cell_len(each) == 1 and one_line(each) == each for each in narrow)


@given(parts, st.integers(1, 30))
def test_fitting(pieces, width):
    expected = by_rich(pieces)
    expected.truncate(width, overflow="ellipsis", pad=True)
    assert look(fit(line(*pieces), width)) == look(expected)


@given(parts, st.integers(4, 30))
def test_wrapping(pieces, width):
    assert list(map(look, line(*pieces).wrap(CONSOLE, width))) == list(map(look, by_rich(pieces).wrap(CONSOLE, width)))


@given(parts)
def test_styles_above_and_beneath(pieces):
    expected, pattern = by_rich(pieces), re.compile(r"a\s*|b日")
    expected.stylize_before("heading")
    expected.highlight_regex(pattern, "match")
    assert look(line(*pieces).over("heading").highlighted(pattern, "match")) == look(expected)


def test_a_row_is_marked_by_its_worst_finding_and_a_note_marks_only_its_first():
    def finding(severity, agent, *others):
        return Finding(rule="", severity=severity, message="", fix="", agent=agent, others=others)

    marks = row_marks([finding("warning", "a", "b"), finding("note", "a", "c"), finding("error", "b")])
    assert {agent: mark.plain for agent, mark in marks.items()} == {"a": " △", "b": " ▲"}


def test_a_table_reaches_a_pipe_without_rich(stage):
    stage.main.spawn("worker", "Count the orders", "Count.").answer("Three.")
    stage.script.play()
    command = [sys.executable, "-X", "importtime", "-m", "agenttop", "tree", "--project", str(stage.project)]
    result = subprocess.run(command, capture_output=True, encoding="utf-8", check=True)
    assert "Count the orders" in result.stdout
    assert not re.search(r"\| +rich\b", result.stderr)
