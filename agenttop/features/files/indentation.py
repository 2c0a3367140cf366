"""Claude Code's own diff has spaces for the tabs that start a line. This module puts the true indentation back."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence

from agenttop.claude.edits import as_displayed, may_hide_tabs, with_tabs
from agenttop.features.files import partial
from agenttop.model.edit import UNSEEN, Edit, Hunk, Replacement
from agenttop.model.record import Record


class Restored(Record, frozen=True, kw_only=True):
    hunks: list[Hunk]
    is_exact: bool  # If it is not, some indentation is a guess.
    before: str  # These two are as much of the file as is known.
    after: str


class _Starts:
    """This holds texts that are known to start a line of the file, and finds the one behind a displayed line."""

    def __init__(self, whole: Iterable[str], cut: Iterable[str] = ()) -> None:
        self._whole: dict[str, set[str]] = {}
        self._cut = [start for start in cut if start.strip()]
        for line in whole:
            self._whole.setdefault(as_displayed(line), set()).add(line)

    def true_text(self, shown: str) -> str | None:
        """Return None unless there is exactly one answer."""
        found = self._whole.get(shown) or {
            start + shown.removeprefix(as_displayed(start))
            for start in self._cut
            if shown.startswith(as_displayed(start))
        }
        return next(iter(found)) if len(found) == 1 else None


def restored(edit: Edit, hunks: Sequence[Hunk], known: str | None, ever_seen: Iterable[str]) -> Restored:
    """`known` is the file as it was last seen, and `ever_seen` has the lines of all its earlier states."""
    shown = _old_side(hunks)
    placed = partial.seen_lines(known)
    if any(as_displayed(placed[index]) != as_displayed(line) for index, line in shown.items() if index in placed):
        known = None  # Something else has changed the file.
        placed = {}
    if edit.is_verbatim:
        before = partial.updated(known, partial.text_of(shown))
        return Restored(hunks=list(hunks), is_exact=True, before=before, after=_applied(hunks, before))

    in_call = _starts_in([swap.old for swap in edit.swaps])
    elsewhere = _Starts(ever_seen)
    old: dict[int, str] = {}
    for index, line in shown.items():
        if not may_hide_tabs(line):
            old[index] = line
        else:
            old[index] = placed.get(index) or in_call.true_text(line) or elsewhere.true_text(line) or UNSEEN
    written = _written(edit, old.values())
    true_hunks = [_retyped(hunk, old, written) for hunk in hunks]

    uses_tabs = any(line.startswith("\t") for line in [*old.values(), *placed.values(), *_call_lines(edit)])
    cut_down = [partial.trimmed(hunk) for hunk in true_hunks]
    final = [
        cut or _guessed(true, hunk, uses_tabs) for cut, true, hunk in zip(cut_down, true_hunks, hunks, strict=True)
    ]
    before = partial.updated(known, partial.text_of(old))
    after = _applied(true_hunks, before)
    is_complete = _has_every_tab(edit, final) if edit.content is None else not partial.differ(after, edit.content)
    return Restored(hunks=final, is_exact=is_complete and None not in cut_down, before=before, after=after)


def _numbered(hunk: Hunk) -> Iterator[tuple[int, str]]:
    """Yield each line of a hunk, with the index of the old line that it is or comes before."""
    index = max(0, hunk.starts[0] - 1) if hunk.starts else 0
    for line in hunk.lines:
        yield index, line
        if line[0] in " -":
            index += 1


def _old_side(hunks: Sequence[Hunk]) -> dict[int, str]:
    return {index: line[1:] for hunk in hunks for index, line in _numbered(hunk) if line[0] in " -"}


def _starts_in(texts: Sequence[str], firsts: Sequence[str] = ()) -> _Starts:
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
    return _Starts(whole, cut)


def _written(edit: Edit, old_lines: Iterable[str]) -> _Starts:
    """Collect the starts of the lines that the call wrote."""
    if edit.content is not None:
        return _Starts(edit.content.split("\n"))
    firsts = [start for line in old_lines for swap in edit.swaps for start in _starts_after(swap, line)]
    return _starts_in([swap.new for swap in edit.swaps], firsts)


def _starts_after(swap: Replacement, line: str) -> Iterator[str]:
    """Yield how the lines would start that this swap makes of an old line in which it begins or ends."""
    old, new = swap.old.split("\n"), swap.new.split("\n")
    if len(old) == 1:
        if swap.old and swap.old in line:
            yield from line.replace(swap.old, swap.new).split("\n")
        return
    if line.endswith(old[0]):
        yield line.removesuffix(old[0]) + new[0]
    if line.startswith(old[-1]):
        yield new[-1] + line.removeprefix(old[-1])


def _retyped(hunk: Hunk, old: dict[int, str], written: _Starts) -> Hunk:
    lines = []
    for index, line in _numbered(hunk):
        mark, text = line[0], line[1:]
        if mark in " -":
            text = old[index]
        elif mark == "+" and may_hide_tabs(text):
            text = written.true_text(text) or UNSEEN
        lines.append(mark + text)
    return Hunk(lines=lines, starts=hunk.starts)


def _guessed(true: Hunk, shown: Hunk, uses_tabs: bool) -> Hunk:
    lines = []
    for line, displayed in zip(true.lines, shown.lines, strict=True):
        guess = displayed[0] + with_tabs(displayed[1:]) if uses_tabs else displayed
        lines.append(guess if UNSEEN in line else line)
    return Hunk(lines=lines, starts=true.starts)


def _call_lines(edit: Edit) -> list[str]:
    texts = [edit.content or "", *(swap.old for swap in edit.swaps), *(swap.new for swap in edit.swaps)]
    return "\n".join(texts).split("\n")


def _has_every_tab(edit: Edit, hunks: Sequence[Hunk]) -> bool:
    """The diff for display leaves out a line in which only tabs became spaces, or spaces tabs."""
    lines = [line for hunk in hunks for line in hunk.lines]
    added, removed = (sum(line.count("\t") for line in lines if line[0] == mark) for mark in "+-")
    wanted = sum(swap.new.count("\t") - swap.old.count("\t") for swap in edit.swaps)
    if wanted and any(swap.everywhere for swap in edit.swaps):
        return (added - removed) / wanted >= 1
    return added - removed == wanted


def _applied(hunks: Sequence[Hunk], before: str) -> str:
    lines = before.split("\n")
    for hunk in reversed(hunks):
        start = max(0, hunk.starts[0] - 1) if hunk.starts else 0
        end = start + hunk.count(" ") + hunk.count("-")
        lines[start:end] = [line[1:] for line in hunk.lines if line[0] in " +"]
        if hunk.count("\\"):  # It reaches the end of the file, where the last line has lost or gained its end.
            del lines[start + hunk.count(" ") + hunk.count("+") :]
            if hunk.lines[-1][0] != "\\":
                lines.append("")
    return "\n".join(lines)
