"""Markdown through rich, changed so that it drops nothing of the text."""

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
    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        yield self.text


class _Code(CodeBlock):
    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        yield Syntax(str(self.text).rstrip(), self.lexer_name, theme=self.theme, word_wrap=True, padding=(0, 2))


class _Table(TableElement):
    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        for table in super().__rich_console__(console, options):
            if isinstance(table, Table):
                table.show_edge = False
                for column in table.columns:
                    column.overflow = "fold"
            yield table


class _Whole(Markdown):
    elements = {
        **Markdown.elements,
        "heading_open": _Heading,
        "fence": _Code,
        "code_block": _Code,
        "table_open": _Table,
    }


def markdown_lines(text: str, width: int, console: Console, code_theme: str) -> list[Strip]:
    document = _Whole("", code_theme=code_theme, hyperlinks=False)
    # rich hides whatever looks like HTML, and agents write <tags> as text.
    parser = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"])
    document.parsed = parser.parse(safe(text))
    lines = console.render_lines(document, console.options.update(width=width, height=None), pad=False)
    # An entity such as &#x202e; becomes a control only once it is parsed.
    return [Strip([Segment(one_line(part.text), part.style) for part in each]) for each in lines]
