"""The graph of agent types, with live counts."""

from __future__ import annotations

from agenttop.features.findings.rows import worst_mark
from agenttop.features.planning.type_rows import instances, type_marks, type_name
from agenttop.live.frame import Frame
from agenttop.model.tally import Tally
from agenttop.text import words
from agenttop.text.lines import counts, first_that_fits, fit, glyph, line, spread
from agenttop.text.outline import Row
from agenttop.text.styled import Text
from agenttop.widgets.tree_view import TreeView
from agenttop.widgets.view_state import Bound, ViewState

_WIDTH_FOR_COST = 34


class TypesView(TreeView, Bound):
    def __init__(self) -> None:
        super().__init__(id="types")

    @property
    def _frame(self) -> Frame | None:
        return self.state.frame

    def watch_state(self, before: ViewState, state: ViewState) -> None:
        if (frame := state.frame) and frame is not before.frame:
            self.set_tree(frame.types.roots, lambda key: frame.types.nodes[key].children)
        elif _linked_type(state) != _linked_type(before):
            self.repaint()

    def starts_folded(self, key: str) -> bool:
        return self._frame is not None and self._frame.types.nodes[key].folded

    def is_linked(self, row: Row) -> bool:
        assert self._frame is not None
        node = self._frame.types.nodes[row.id]
        return node.label == _linked_type(self.state) and not node.shadowed and bool(node.type or node.edge)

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


def _linked_type(state: ViewState) -> str | None:
    agent = None if state.at_types else state.agent
    return state.frame.graph.name_of(agent.type or "") if state.frame and agent else None


def _figures(tally: Tally, width: int, room: int) -> Text:
    if not tally.agents:
        return Text()
    cost = (words.lined_up(tally.spend).rjust(8), "muted") if width >= _WIDTH_FOR_COST else None
    choices = (
        line(" ", counts(tally), cost),
        line(" ", counts(tally, separator=""), cost),
        line(" ", glyph(tally.statuses[0][0]), (f"{tally.statuses[0][1]}/{tally.agents}", "muted"), cost),
    )
    return first_that_fits(choices, room)
