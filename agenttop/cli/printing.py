"""Prints lines to the standard output. A pipe gets their plain text, and does not wait for rich."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Iterable

from agenttop.text.styled import Text, is_narrow

_FORCING_COLOUR = ("FORCE_COLOR", "TTY_COMPATIBLE")  # With these, rich may take a pipe for a terminal.


def print_report(report: Callable[[int], Iterable[Text]], pipe_width: int) -> None:
    is_terminal = sys.stdout.isatty()
    if is_terminal or any(name in os.environ for name in _FORCING_COLOUR):
        _print_styled(report, None if is_terminal else pipe_width)
    else:
        sys.stdout.writelines(f"{line.plain.rstrip()}\n" for line in report(pipe_width))
        sys.stdout.flush()


def _print_styled(report: Callable[[int], Iterable[Text]], pipe_width: int | None) -> None:
    """Print with colours. On a terminal, where `pipe_width` is None, lines that are too long are wrapped."""
    from rich.segment import Segment, Segments

    from agenttop.themes.palettes import TERMINAL

    console = TERMINAL.console(width=pipe_width)
    width = console.width
    newline = Segment.line()
    segments: list[Segment] = []
    for line in map(Text.rstrip, report(width)):
        if pipe_width or (line.cell_len <= width and is_narrow(line.plain)):
            segments += (*line.render(console), newline)
        else:
            for row in Segment.split_and_crop_lines(console.render(line), width, pad=False):
                segments += row
    console.print(Segments(segments), crop=False)
