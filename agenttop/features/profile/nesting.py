"""This module answers "did nesting pay?" for an agent, by forecasting that it had done all the work below it."""

from __future__ import annotations

from msgspec.structs import replace

from agenttop.claude.context_window import chosen_window
from agenttop.cost.prices import Prices
from agenttop.features.profile.change_scope import RunKey, Variant
from agenttop.features.profile.changes import CannotForecast
from agenttop.features.profile.inline import Inlined, guests_of, inline
from agenttop.features.profile.profiler import Profiler
from agenttop.features.profile.prompt_cost import turns_of
from agenttop.features.profile.replay import CacheReplay
from agenttop.model.agent import Agent
from agenttop.model.profile import ProfileLookups
from agenttop.model.session import Session
from agenttop.model.types import Catalog
from agenttop.model.usage import Spend
from agenttop.text import words
from agenttop.text.lines import line
from agenttop.text.styled import Text

_EVEN_SHARE = 0.02  # A smaller difference is within the forecast's error.
# The screen's widgets read no file. These lookups only refine shares within a prompt, which this forecast barely uses.
_NO_LOOKUPS = ProfileLookups(preamble=lambda _: None, specimen=lambda _: b"", commands=lambda _: {})


def nesting_profiler(prices: Prices) -> Profiler:
    """Return a profiler for `nesting_line`. One that is kept lays out only the agents that have changed."""
    return Profiler(prices, _NO_LOOKUPS)


def nesting_line(session: Session, host: Agent, profiler: Profiler, catalog: Catalog) -> Text:
    """Say what the subtree would have cost as one agent, or why that cannot be said."""
    guests = guests_of(session, host, lambda _: True)
    recorded = [guest for guest in guests if turns_of(guest)]
    missing = [guest for guest in guests if guest.own.lower_bound and not turns_of(guest)]
    if missing:
        return _not_known(f"the requests of {words.plural(len(missing), 'subagent')} are not on record")
    if not recorded or not turns_of(host):
        return _not_known("no work is on record yet")

    inlined = inline(host, recorded, profiler, chosen_window(host, catalog))
    if not inlined.fits:
        sizes = f"~{words.count(round(inlined.peak))} tokens would not fit in {words.count(round(inlined.room))}"
        return line(("needed", "strong"), f" here: as one agent, {sizes}")
    if host.subtree.unpriced:
        return _not_known("a model has no price")
    try:
        return _verdict(host.subtree, _added_dollars(session, host, inlined, profiler))
    except CannotForecast as error:
        return _not_known(str(error))


def _added_dollars(session: Session, host: Agent, inlined: Inlined, profiler: Profiler) -> float:
    variants = {RunKey(session.path, name): Variant(course=course) for name, course in inlined.courses.items()}
    # Only the subtree is replayed, so that a small one in a large session is quick.
    agents = {agent.id: agent for agent in (session.main, *session.subtree(host))}
    return CacheReplay([replace(session, agents=agents)], profiler).difference(variants)


def _verdict(spend: Spend, added: float) -> Text:
    comparison = f"as one agent, ~{words.dollars(spend.priced + added)} instead of {words.cost(spend)}"
    if abs(added) <= spend.priced * _EVEN_SHARE:
        return line(("broke even", "strong"), f" here: {comparison}")
    amount = words.dollars(abs(added))
    if spend.lower_bound:  # The tokens that are missing could move the difference either way.
        amount = f"~{amount}"
    if added > 0:
        return line((f"paid {amount}", "done strong"), f" here: {comparison}")
    return line((f"cost {amount}", "warning strong"), f" here: {comparison}")


def _not_known(reason: str) -> Text:
    return line((f"not known: {reason}", "muted"))
