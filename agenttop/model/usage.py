"""These records count tokens and dollars."""

from array import array
from collections.abc import Callable, Iterable
from typing import Literal, Self
from zlib import crc32

from agenttop.model.record import Record

Role = Literal["turn", "extra", "aside"]


class Tokens(Record, frozen=True):
    """No token is in more than one of these counts."""

    input: int = 0  # The prompt's tokens that were neither read from the cache nor written to it.
    output: int = 0
    cache_read: int = 0
    cache_write_5m: int = 0  # These were written to a cache that lasts five minutes.
    cache_write_1h: int = 0  # These were written to a cache that lasts an hour.

    @property
    def total(self) -> int:
        return self.input + self.output + self.cache_read + self.cache_write_5m + self.cache_write_1h

    @property
    def prompt(self) -> int:
        """This is everything that was sent to the model, cached or not."""
        return self.input + self.cache_read + self.cache_write_5m + self.cache_write_1h

    @classmethod
    def sum(cls, parts: Iterable[Self]) -> Self:
        fresh = output = read = write_5m = write_1h = 0
        for part in parts:
            fresh += part.input
            output += part.output
            read += part.cache_read
            write_5m += part.cache_write_5m
            write_1h += part.cache_write_1h
        return cls(input=fresh, output=output, cache_read=read, cache_write_5m=write_5m, cache_write_1h=write_1h)


class Request(Record, frozen=True, kw_only=True):
    """A request is one response of a model, with what it was billed for."""

    id: str
    model: str
    at: float  # When the model last wrote.
    tokens: Tokens
    asked: float = 0.0  # When it was given its input.
    context: int = 0  # The size of the prompt, in the last of its passes.
    cost: float | None = None  # It is None if the model has no known price.
    lower_bound: bool = False  # Some of its counts never reached the disk.
    # An "extra" is billed inside another response, as an advisor is. An "aside" is no turn, such as a compaction.
    role: Role = "turn"
    fast: bool = False  # It ran in fast mode, which costs more.
    us_only: bool = False  # It was served only in the US, which costs more.
    searches: int = 0  # How many web searches it was billed for.
    echo: int = 0  # A gateway's response keeps this digest in a replay, though it gets a new id.
    compacts: bool = False  # The call is a compaction.
    effort: str = ""  # The reasoning effort, where that is recorded.
    rewritten: bool = False  # The API said that the tools, the system prompt or an earlier message had changed.
    route: str = ""  # Where the model's name does not tell who billed it: a Bedrock id, or an endpoint's address.
    ended_uncounted: bool = False  # It came to its end with no token count at all.


Pricer = Callable[[Request], float | None]


class Bill:
    """A bill holds one agent's requests. Those of a stored session are unpacked when they are first asked for."""

    __slots__ = ("_checksums", "_requests")

    def __init__(
        self, requests: tuple[Request, ...] | Callable[[], tuple[Request, ...]], checksums: bytes = b""
    ) -> None:
        self._requests = requests
        self._checksums = checksums

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Bill) and self.requests == other.requests

    @property
    def requests(self) -> tuple[Request, ...]:
        requests = self._requests
        if not isinstance(requests, tuple):
            requests = requests()
            self._requests = requests
        return requests

    @property
    def checksums(self) -> bytes:
        """These are four bytes for each request's id, to find the few sessions that may share one."""
        if not self._checksums:
            self._checksums = array("I", [crc32(request.id.encode()) for request in self.requests]).tobytes()
        return self._checksums


NO_BILL = Bill(())


class Spend(Record, frozen=True, kw_only=True):
    """A spend is the total of some requests."""

    requests: int = 0  # How many there are, without those that were billed inside another.
    tokens: Tokens = Tokens()
    priced: float = 0.0  # The dollars for those whose model has a price.
    unpriced: bool = False  # Some request's model has no price.
    lower_bound: bool = False  # Some request's counts never reached the disk, so the truth may be more.

    @property
    def cost(self) -> float | None:
        """This is the whole cost, or None if some of it has no price."""
        return None if self.unpriced else self.priced

    @classmethod
    def of(cls, requests: Iterable[Request]) -> Self:
        count = 0
        tokens = []
        priced = 0.0
        unpriced = False
        lower_bound = False
        for request in requests:
            tokens.append(request.tokens)
            if request.role != "extra":
                count += 1
            if request.cost is None:
                unpriced = True
            else:
                priced += request.cost
            if request.lower_bound:
                lower_bound = True
        return cls(requests=count, tokens=Tokens.sum(tokens), priced=priced, unpriced=unpriced, lower_bound=lower_bound)

    @classmethod
    def sum(cls, parts: Iterable[Self]) -> Self:
        count = 0
        tokens = []
        priced = 0.0
        unpriced = False
        lower_bound = False
        for part in parts:
            tokens.append(part.tokens)
            count += part.requests
            priced += part.priced
            if part.unpriced:
                unpriced = True
            if part.lower_bound:
                lower_bound = True
        return cls(requests=count, tokens=Tokens.sum(tokens), priced=priced, unpriced=unpriced, lower_bound=lower_bound)


class Rates(Record, frozen=True, kw_only=True):
    """Rates are in dollars per million tokens, and per thousand web searches."""

    input: float
    output: float
    cache_read: float
    cache_write_5m: float
    cache_write_1h: float
    searches: float = 10.0
