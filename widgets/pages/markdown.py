"""This module renders Markdown through rich, changed so that it drops nothing of the text."""

from __future__ import annotations

from markdown_it import MarkdownIt
from rich.console import Console, ConsoleOptions, RenderResult
from rich.markdown import CodeBlock, Heading, Markdown, TableElement
from rich.segment import Segment
from rich.syntax import Syntax
from rich.table import Table
from textual.strip import Strip

from agenttop.text.safe import one_line, safe


class _Heading(Heading):
    """A heading stays at the left, where rich would centre it."""

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        yield self.text


class _Code(CodeBlock):
    """A code block wraps its long lines, and has no blank line above or below."""

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        yield Syntax(str(self.text).rstrip(), self.lexer_name, theme=self.theme, word_wrap=True, padding=(0, 2))


class _Table(TableElement):
    """A table folds its long cells, where rich would cut them."""

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        for table in super().__rich_console__(console, options):
            if isinstance(table, Table):
                table.show_edge = False
                for column in table.columns:
                    column.overflow = "fold"
            yield table


class _Document(Markdown):
    """This document uses the elements above in place of rich's own."""

    elements = {
        **Markdown.elements,
        "heading_open": _Heading,
        "fence": _Code,
        "code_block": _Code,
        "table_open": _Table,
    }


def markdown_lines(text: str, width: int, console: Console, code_theme: str) -> list[Strip]:
    """Return the lines of a Markdown text at the given width."""
    document = _Document("", code_theme=code_theme, hyperlinks=False)
    # rich hides whatever looks like HTML, and agents write <tags> as text.
    parser = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"])
    document.parsed = parser.parse(safe(text))
    lines = console.render_lines(document, console.options.update(width=width, height=None), pad=False)
    # An entity such as &#x202e; becomes a control only once it is parsed.
    return [Strip([Segment(one_line(segment.text), segment.style) for segment in segments]) for segments in lines]
