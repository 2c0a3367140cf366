"""One saving: its diff, and the key that applies it or takes it back."""

from __future__ import annotations

from collections.abc import Callable, Iterator

from textual.app import ComposeResult
from textual.binding import Binding

from agenttop.claude.values import cause_of
from agenttop.control.saving_edits import Proposal, make
from agenttop.features.profile.advice_rows import headline, kind_of, saving_details, saving_id
from agenttop.text import words
from agenttop.text.items import printed
from agenttop.text.lines import joined, line
from agenttop.text.styled import Text
from agenttop.tui import external, keys
from agenttop.tui.screens.confirm import ConfirmScreen
from agenttop.tui.screens.steady import SteadyScreen
from agenttop.widgets.key_bar import Hint, KeyBar
from agenttop.widgets.pages.blocks import Block, as_text, heading
from agenttop.widgets.pages.code import printed_block
from agenttop.widgets.pane import Pane
from agenttop.widgets.text_view import COPY_WIDTH, TextView


class SavingScreen(SteadyScreen[None]):
    """Shows a proposal, and keeps it in `applied`, under its saving's id, for as long as it is applied."""

    BINDINGS = [
        Binding("a", "apply", show=False),
        *keys.bindings("down", "up", "top", "bottom", "page_down", "page_up", "copy", "back", "quit"),
    ]

    def __init__(self, proposal: Proposal, applied: dict[str, Proposal], short_path: Callable[[str], str]) -> None:
        super().__init__()
        self._proposal = proposal
        self._saving_id = saving_id(proposal.saving)
        self._applied = applied
        self._short_path = short_path
        self._refusal = ""
        self._view = TextView()
        self._key_bar = KeyBar()
        self._pane = Pane(self._view, id="diff")

    @property
    def _is_applied(self) -> bool:
        return self._saving_id in self._applied

    @property
    def _verb(self) -> str:
        return "undo" if self._is_applied else "apply"

    def compose(self) -> ComposeResult:
        yield from (self._pane, self._key_bar)

    def on_mount(self) -> None:
        saving = self._proposal.saving
        self._pane.entitle(joined([f"Save about {words.dollars(saving.saves)}", kind_of(saving)]))
        self._show()

    def _show(self) -> None:
        hints = keys.hints("back", "down", "copy", "quit", down="scroll")
        if self._proposal.can_be_applied:
            hints.insert(0, Hint("a", self._verb, "apply"))
        self._key_bar.update(hints)
        self._view.show((self._is_applied, self._refusal), None, self._page)

    def _page(self, width: int) -> Iterator[Block]:
        saving = self._proposal.saving
        yield line((headline(saving), "strong"))
        yield from self._notes()
        if self._proposal.is_manual:
            yield from printed(saving_details(saving, self._short_path), width, lambda _: True)
        for edit in self._proposal.edits:
            yield heading(self._short_path(str(edit.path)), width)
            yield printed_block(edit.hunks().rstrip("\n"))

    def _notes(self) -> Iterator[Text]:
        proposal = self._proposal
        if self._refusal:
            yield line((self._refusal, "failed"))
        if self._is_applied:
            yield line(("✓ Applied. After the next run, `agenttop diff` says whether it helped.", "done"))
        for obstacle in proposal.obstacles:
            yield line((obstacle, "warning"))
        if proposal.is_manual:
            yield line(("agenttop cannot apply this one, so make the change yourself.", "muted"))
        elif not proposal.edits and not proposal.obstacles:
            yield line(("Its file has this change already.", "muted"))

    def action_apply(self) -> None:
        if not self._proposal.can_be_applied:
            return
        edits = self._proposal.edits
        files = self._short_path(str(edits[0].path)) if len(edits) == 1 else words.plural(len(edits), "file")
        if self._is_applied:
            question = ConfirmScreen(f"Undo the change to {files}?", "The text will be as it was before.", "undo")
        else:
            question = ConfirmScreen(f"Change {files}?", "You can undo it here until you quit agenttop.", "apply")
        self.app.push_screen(question, self._on_answer)

    def _on_answer(self, is_confirmed: bool | None) -> None:
        if not is_confirmed:
            return
        try:
            self._apply_or_undo()
            self._refusal = ""
        except (OSError, ValueError) as error:
            self._refusal = f"Nothing was written: {cause_of(error)}."
        self._show()

    def _apply_or_undo(self) -> None:
        if self._is_applied:
            make([edit.reversed() for edit in self._proposal.edits])
            del self._applied[self._saving_id]
        else:
            make(self._proposal.edits)
            self._applied[self._saving_id] = self._proposal

    def action_copy(self) -> None:
        external.copy(self.app, as_text(self._page(COPY_WIDTH)))

    def action_navigate(self, move: str) -> None:
        self._view.navigate(move)

    def action_back(self) -> None:
        self.dismiss()
