"""Claude Code's own diff has spaces for the tabs that start a line. This module puts the true indentation back."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence

from agenttop.claude.edits import as_displayed, may_hide_tabs, with_tabs
from agenttop.features.files import partial
from agenttop.model.edit import UNSEEN, Edit, Hunk, Replacement
from agenttop.model.record import Record


class Restored(Record, frozen=True, kw_only=True):
    """This is a diff with its true indentation, as far as that is known."""

    hunks: list[Hunk]
    is_exact: bool  # If it is not, some indentation is a guess.
    before: str  # These two are as much of the file as is known.
    after: str


class _LineStarts:
    """This holds texts that are known to start a line of the file, and finds the one behind a displayed line."""

    def __init__(self, whole: Iterable[str], cut: Iterable[str] = ()) -> None:
        self._whole: dict[str, set[str]] = {}
        self._cut = [start for start in cut if start.strip()]
        for line in whole:
            self._whole.setdefault(as_displayed(line), set()).add(line)

    def true_text(self, shown: str) -> str | None:
        """Return None unless there is exactly one answer."""
        candidates = self._whole.get(shown)
        if not candidates:
            candidates = {
                start + shown.removeprefix(as_displayed(start))
                for start in self._cut
                if shown.startswith(as_displayed(start))
            }
        if len(candidates) != 1:
            return None
        return next(iter(candidates))


def restored(edit: Edit, hunks: Sequence[Hunk], known: str | None, ever_seen: Iterable[str]) -> Restored:
    """Put the true indentation into Claude Code's hunks.

    `known` is the file as it was last seen, and `ever_seen` has the lines of all its earlier states.
    """
    shown_lines = _old_side(hunks)
    known_lines = partial.seen_lines(known)
    if _contradict(known_lines, shown_lines):  # Something else has changed the file.
        known = None
        known_lines = {}
    if edit.is_verbatim:
        before = partial.updated(known, partial.text_of(shown_lines))
        return Restored(hunks=list(hunks), is_exact=True, before=before, after=_applied(hunks, before))

    old_lines = _true_old_lines(edit, shown_lines, known_lines, ever_seen)
    written = _written(edit, old_lines.values())
    true_hunks = [_retyped(hunk, old_lines, written) for hunk in hunks]
    before = partial.updated(known, partial.text_of(old_lines))
    after = _applied(true_hunks, before)

    uses_tabs = any(line.startswith("\t") for line in [*old_lines.values(), *known_lines.values(), *_call_lines(edit)])
    final_hunks = []
    has_guess = False
    for true_hunk, shown_hunk in zip(true_hunks, hunks, strict=True):
        hunk = partial.trimmed(true_hunk)
        if hunk is None:
            hunk = _guessed(true_hunk, shown_hunk, uses_tabs)
            has_guess = True
        final_hunks.append(hunk)
    is_exact = not has_guess and _does_all_of(edit, final_hunks, after)
    return Restored(hunks=final_hunks, is_exact=is_exact, before=before, after=after)


def _contradict(known_lines: dict[int, str], shown_lines: dict[int, str]) -> bool:
    in_both = known_lines.keys() & shown_lines.keys()
    return any(as_displayed(known_lines[index]) != as_displayed(shown_lines[index]) for index in in_both)


def _true_old_lines(
    edit: Edit, shown_lines: dict[int, str], known_lines: dict[int, str], ever_seen: Iterable[str]
) -> dict[int, str]:
    """Look for each line where it was last seen, then in the call, then anywhere in the file's past."""
    in_call = _starts_in([swap.old for swap in edit.replacements])
    in_past = _LineStarts(ever_seen)
    true_lines = {}
    for index, line in shown_lines.items():
        if may_hide_tabs(line):
            true_lines[index] = known_lines.get(index) or in_call.true_text(line) or in_past.true_text(line) or UNSEEN
        else:
            true_lines[index] = line
    return true_lines


def _first_index(hunk: Hunk) -> int:
    """Return the index of the old line at which the hunk starts."""
    if hunk.starts is None:
        return 0
    return max(0, hunk.starts[0] - 1)


def _numbered(hunk: Hunk) -> Iterator[tuple[int, str]]:
    """Yield each line of a hunk, with the index of the old line that it is or comes before."""
    index = _first_index(hunk)
    for line in hunk.lines:
        yield index, line
        if line[0] in " -":
            index += 1


def _old_side(hunks: Sequence[Hunk]) -> dict[int, str]:
    """Return the lines that the hunks show of the old file, by their index."""
    return {index: line[1:] for hunk in hunks for index, line in _numbered(hunk) if line[0] in " -"}


def _starts_in(texts: Sequence[str], firsts: Sequence[str] = ()) -> _LineStarts:
    """A call's text may start and end inside a line. A first line that starts with a tab may lack only tabs."""
    whole = list(firsts)
    cut = list(firsts)
    for text in texts:
        first, *rest = text.split("\n")
        whole += rest
        cut += rest[-1:]
        if first.startswith("\t"):
            whole.append(first)
            cut.append(first)
    return _LineStarts(whole, cut)


def _written(edit: Edit, old_lines: Iterable[str]) -> _LineStarts:
    """Collect the starts of the lines that the call wrote."""
    if edit.content is not None:
        return _LineStarts(edit.content.split("\n"))
    firsts = [start for line in old_lines for swap in edit.replacements for start in _starts_after(swap, line)]
    return _starts_in([swap.new for swap in edit.replacements], firsts)


def _starts_after(swap: Replacement, line: str) -> Iterator[str]:
    """Yield how the lines would start that this swap makes of an old line in which it begins or ends."""
    old = swap.old.split("\n")
    new = swap.new.split("\n")
    if len(old) == 1:
        if swap.old and swap.old in line:
            yield from line.replace(swap.old, swap.new).split("\n")
        return
    if line.endswith(old[0]):
        yield line.removesuffix(old[0]) + new[0]
    if line.startswith(old[-1]):
        yield new[-1] + line.removeprefix(old[-1])


def _retyped(hunk: Hunk, old: dict[int, str], written: _LineStarts) -> Hunk:
    """Give each line its true text, or a placeholder where that is not known."""
    lines = []
    for index, line in _numbered(hunk):
        mark = line[0]
        text = line[1:]
        if mark in " -":
            text = old[index]
        elif mark == "+" and may_hide_tabs(text):
            text = written.true_text(text) or UNSEEN
        lines.append(mark + text)
    return Hunk(lines=lines, starts=hunk.starts)


def _guessed(true_hunk: Hunk, shown_hunk: Hunk, uses_tabs: bool) -> Hunk:
    """Fill each placeholder with the displayed line, indented as the rest of the file is."""
    lines = []
    for true_line, shown_line in zip(true_hunk.lines, shown_hunk.lines, strict=True):
        if UNSEEN not in true_line:
            lines.append(true_line)
        elif uses_tabs:
            lines.append(shown_line[0] + with_tabs(shown_line[1:]))
        else:
            lines.append(shown_line)
    return Hunk(lines=lines, starts=true_hunk.starts)


def _call_lines(edit: Edit) -> list[str]:
    texts = [edit.content or "", *(swap.old for swap in edit.replacements), *(swap.new for swap in edit.replacements)]
    return "\n".join(texts).split("\n")


def _does_all_of(edit: Edit, hunks: Sequence[Hunk], after: str) -> bool:
    """Say whether the hunks make every change that the call asked for."""
    if edit.content is not None:
        return not partial.differ(after, edit.content)
    return _has_every_tab(edit, hunks)


def _has_every_tab(edit: Edit, hunks: Sequence[Hunk]) -> bool:
    """The diff for display leaves out a line in which only tabs became spaces, or spaces tabs."""
    lines = [line for hunk in hunks for line in hunk.lines]
    added = sum(line.count("\t") for line in lines if line[0] == "+")
    removed = sum(line.count("\t") for line in lines if line[0] == "-")
    wanted = sum(swap.new.count("\t") - swap.old.count("\t") for swap in edit.replacements)
    if wanted and any(swap.everywhere for swap in edit.replacements):
        return (added - removed) / wanted >= 1
    return added - removed == wanted


def _applied(hunks: Sequence[Hunk], before: str) -> str:
    lines = before.split("\n")
    for hunk in reversed(hunks):
        start = _first_index(hunk)
        end = start + hunk.count(" ") + hunk.count("-")
        lines[start:end] = [line[1:] for line in hunk.lines if line[0] in " +"]
        if hunk.count("\\"):  # It reaches the end of the file, where the last line has lost or gained its end.
            del lines[start + hunk.count(" ") + hunk.count("+") :]
            if hunk.lines[-1][0] != "\\":
                lines.append("")
    return "\n".join(lines)
