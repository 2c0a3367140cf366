"""This view shows the graph of agent types, with live counts."""

from __future__ import annotations

from agenttop.features.findings.rows import worst_mark
from agenttop.features.planning.type_rows import instances, type_marks, type_name
from agenttop.features.planning.type_tree import TypeNode
from agenttop.live.frame import Frame
from agenttop.model.tally import Tally
from agenttop.text import words
from agenttop.text.lines import counts, first_that_fits, fit, glyph, line, spread
from agenttop.text.outline import OutlineRow
from agenttop.text.styled import Text
from agenttop.widgets.tree_view import TreeView, fold_mark
from agenttop.widgets.view_state import Bound, ViewState

_WIDTH_FOR_COST = 34
_COST_WIDTH = 8
_TWO_COUNTS_WIDTH = 6
_MIN_NAME_WIDTH = 15  # The figures are shortened before a name gets less than this.


class TypesView(TreeView, Bound):
    """Each row is a node of the frame's tree of types."""

    def __init__(self) -> None:
        super().__init__(id="types")

    @property
    def _frame(self) -> Frame | None:
        return self.state.frame

    def watch_state(self, before: ViewState, state: ViewState) -> None:
        frame = state.frame
        if frame and frame is not before.frame:
            self.set_tree(frame.types.roots, lambda key: frame.types.nodes[key].children)
        elif _linked_type(state) != _linked_type(before):
            self.repaint()

    def starts_folded(self, key: str) -> bool:
        return self._frame is not None and self._frame.types.nodes[key].folded

    def is_linked(self, row: OutlineRow) -> bool:
        assert self._frame is not None
        node = self._frame.types.nodes[row.id]
        return node.label == _linked_type(self.state) and not node.shadowed and bool(node.type or node.edge)

    def row_text(self, row: OutlineRow, width: int) -> Text:
        frame = self._frame
        assert frame is not None
        node = frame.types.nodes[row.id]
        indent = " " * min(row.level, width // 4)
        name = line(indent, (fold_mark(row), "muted"), type_name(node, frame.graph))
        marks = _marks(frame, node)
        room_for_figures = width - min(name.cell_len, _MIN_NAME_WIDTH, width - _TWO_COUNTS_WIDTH) - marks.cell_len
        figures = _figures(instances(node, frame.graph), width, room_for_figures)
        room_for_name = width - figures.cell_len - marks.cell_len
        name = fit(name, min(name.cell_len, room_for_name))
        return spread(line(name, marks), figures, width)


def _marks(frame: Frame, node: TypeNode) -> Text:
    marks = line(type_marks(node, frame.graph))
    if not node.repeat:
        # Notes would mark nearly every nested type. They are in the inspector.
        faults = [finding for finding in frame.lint_on(node) if finding.severity != "note"]
        marks = line(marks, worst_mark(faults))
    return line(" ", marks) if marks else marks


def _linked_type(state: ViewState) -> str | None:
    """Return the type of the agent that the inspector shows, if it shows one."""
    if state.frame is None or state.at_types or state.agent is None:
        return None
    return state.frame.graph.name_of(state.agent.type or "")


def _figures(tally: Tally, width: int, room: int) -> Text:
    """Return a type's counts and cost, in the fullest form that fits the room."""
    if not tally.agents:
        return Text()
    cost = (words.lined_up(tally.spend).rjust(_COST_WIDTH), "muted") if width >= _WIDTH_FOR_COST else None
    first_status, first_count = tally.statuses[0]
    choices = (
        line(" ", counts(tally), cost),
        line(" ", counts(tally, separator=""), cost),
        line(" ", glyph(first_status), (f"{first_count}/{tally.agents}", "muted"), cost),
        line(" ", glyph(first_status), (str(first_count), first_status.value), cost),
    )
    return first_that_fits(choices, room)
