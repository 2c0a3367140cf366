"""The graph of agent types, with live counts."""

from __future__ import annotations

from rich.text import Text

from agenttop.analysis.frame import Frame
from agenttop.analysis.tally import Tally
from agenttop.analysis.type_tree import TypeNode
from agenttop.present import words
from agenttop.present.findings import worst_mark
from agenttop.present.lines import counts, first_that_fits, fit, glyph, line, spread
from agenttop.present.outline import Row
from agenttop.present.type_rows import instances, type_marks, type_name
from agenttop.widgets.tree_view import TreeView

_WIDTH_FOR_COST = 34


class TypesView(TreeView):
    def __init__(self) -> None:
        super().__init__(id="types")
        self.linked_type: str | None = None
        self._frame: Frame | None = None

    @property
    def node(self) -> TypeNode | None:
        return self._frame.types.nodes.get(self.cursor or "") if self._frame else None

    def update(self, frame: Frame) -> None:
        if frame is not self._frame:
            self._frame = frame
            self.set_tree(frame.types.roots, lambda key: frame.types.nodes[key].children)

    def starts_folded(self, key: str) -> bool:
        return self._frame is not None and self._frame.types.nodes[key].folded

    def is_linked(self, row: Row) -> bool:
        assert self._frame is not None
        node = self._frame.types.nodes[row.id]
        return node.label == self.linked_type and not node.shadowed and bool(node.type or node.edge)

    def row_text(self, row: Row, width: int) -> Text:
        assert self._frame is not None
        node, graph = self._frame.types.nodes[row.id], self._frame.graph
        fold = ("▸ " if row.folded else "▾ ") if row.foldable else "  "
        left = line(" " * min(row.level, width // 4), (fold, "muted"), type_name(node, graph))
        # Notes would mark nearly every nested type. They are in the inspector.
        faults = [each for each in self._frame.lint_on(node) if each.severity != "note" and not node.repeat]
        marks = line(type_marks(node, graph), worst_mark(faults))
        marks = line(" ", marks) if marks else marks
        right = _figures(instances(node, graph), width, width - min(left.cell_len, 15) - marks.cell_len)
        room = width - right.cell_len - marks.cell_len
        return spread(line(fit(left, min(left.cell_len, room)), marks), right, width)


def _figures(tally: Tally, width: int, room: int) -> Text:
    if not tally.agents:
        return Text()
    cost = (words.cost(tally.spend).rjust(7), "muted") if width >= _WIDTH_FOR_COST else None
    tight = counts(tally).split(" ")
    choices = (
        line(" ", counts(tally), cost),
        line(" ", *tight, cost),
        line(" ", glyph(tally.statuses[0][0]), (f"{tally.statuses[0][1]}/{tally.agents}", "muted"), cost),
    )
    return first_that_fits(choices, room)
