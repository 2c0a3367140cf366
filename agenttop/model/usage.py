"""Tokens and dollars."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable
from typing import Literal, NamedTuple


class Tokens(NamedTuple):
    """Disjoint counts."""

    input: int = 0
    output: int = 0
    cache_read: int = 0
    cache_write_5m: int = 0
    cache_write_1h: int = 0

    @property
    def total(self) -> int:
        return sum(self)

    @property
    def prompt(self) -> int:
        """Everything that was sent to the model, cached or not."""
        return sum(self) - self.output

    @classmethod
    def sum(cls, parts: Iterable[Tokens]) -> Tokens:
        return cls(*map(sum, zip(*parts, strict=True)))


class Request(NamedTuple):
    """One response of a model, and what it was billed for."""

    id: str
    model: str
    at: float
    tokens: Tokens
    fast: bool = False
    us_only: bool = False
    searches: int = 0
    # "extra": billed inside another response, as an advisor is. "aside": a call that is no turn, such as a compaction.
    role: Literal["turn", "extra", "aside"] = "turn"
    context: int = 0  # The size of the prompt, in the last of its passes.
    lower_bound: bool = False  # The final output count never reached the disk.
    asked: float = 0.0  # When the model was given its input; `at` is when it last wrote.
    cost: float | None = None


Pricer = Callable[[Request], float | None]


class Spend(NamedTuple):
    requests: int = 0
    tokens: Tokens = Tokens()
    priced: float = 0.0
    unpriced: bool = False
    lower_bound: bool = False

    @property
    def cost(self) -> float | None:
        return None if self.unpriced else self.priced

    @classmethod
    def of(cls, requests: Collection[Request]) -> Spend:
        costs = [request.cost for request in requests]
        return cls(
            len(requests) - sum([request.role == "extra" for request in requests]),
            Tokens.sum([request.tokens for request in requests]),
            sum(filter(None, costs), 0.0),
            None in costs,
            any(request.lower_bound for request in requests),
        )

    @classmethod
    def sum(cls, parts: Collection[Spend]) -> Spend:
        if not parts:
            return cls()
        requests, tokens, priced, unpriced, lower_bound = zip(*parts, strict=True)
        return cls(sum(requests), Tokens.sum(tokens), sum(priced), any(unpriced), any(lower_bound))


class Rates(NamedTuple):
    """Dollars per million tokens, in the order of `Tokens`, and per thousand web searches."""

    input: float
    output: float
    cache_read: float
    cache_write_5m: float
    cache_write_1h: float
    searches: float = 10.0
