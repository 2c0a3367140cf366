"""A session as the store keeps it, ready to show, with what is needed to tell whether it still holds."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial

from msgspec import convert, msgpack

from agenttop.claude.liveness import SETTLE_SECONDS, Signs
from agenttop.model.entry import Entry, Trail
from agenttop.model.record import Record
from agenttop.model.session import Liveness, Session

Fetch = Callable[[str, str], Sequence[Entry]]  # The entries in that file, of that agent.


class Figures(Record, frozen=True, kw_only=True):
    stamp: tuple[int, int]  # Of the files, and of the prices.
    signs: Signs
    judged_at: float
    teammates: dict[str, float]
    session: Session

    def hold_under(self, liveness: Liveness) -> bool:
        """Whether, with the same files, the judge would say the same again."""
        has_settled = not liveness.live or self.judged_at - self.signs.last_at > SETTLE_SECONDS
        return has_settled and liveness == self.session.liveness


def pack(figures: Figures) -> bytes:
    """Raises UnicodeError for a path that is no text, and TypeError for a transcript's text."""
    return msgpack.encode(figures, enc_hook=_pack_trail)


def unpack(data: bytes, fetch: Fetch) -> Figures:
    def trail(_: type, fields: tuple[str, str | None, int, object]) -> Trail:
        path, source, count, entries = fields
        return Trail(
            path, source, count, partial(fetch, path, source) if source else lambda: convert(entries, list[Entry])
        )

    return msgpack.decode(data, type=Figures, dec_hook=trail)


def _pack_trail(trail: object) -> object:
    """Entries stay with their file, unless they were put together from several."""
    if not isinstance(trail, Trail):
        raise TypeError(f"the store holds no {type(trail).__name__}")
    return trail.path, trail.source, trail.count, None if trail.source else trail.entries
