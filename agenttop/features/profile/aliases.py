"""This module says which model a name such as `sonnet` would run, and on what evidence."""

from __future__ import annotations

from collections.abc import Iterable

from agenttop.cost.model_names import FAMILIES, bare_name, canonical, family
from agenttop.cost.prices import Prices
from agenttop.model.agent import Agent
from agenttop.model.record import Record
from agenttop.model.types import ALIAS_VARIABLES, Catalog


class Meaning(Record, frozen=True, kw_only=True):
    """A meaning is the model that a name is taken for."""

    model: str
    is_priced: bool = True
    evidence: str = ""  # It is empty where the name is no alias.


class Aliases:
    """An alias means what the settings pin it to, else what it was seen to run, else the newest of its family."""

    def __init__(self, agents: Iterable[Agent], catalog: Catalog, prices: Prices, at: float) -> None:
        self._latest_first = sorted(
            (agent for agent in agents if agent.work.models), key=lambda agent: -(agent.started or 0)
        )
        self._seen = {model for agent in self._latest_first for model in agent.work.models}
        self._catalog = catalog
        self._prices = prices
        self._at = at

    def meaning_of(self, name: str) -> Meaning:
        alias = bare_name(name)
        if alias not in FAMILIES:
            return self._meaning(name, "")
        variable = ALIAS_VARIABLES[alias]
        pin = self._catalog.settings.env.get(variable)
        if pin and pin.value:
            return self._meaning(self._as_seen(bare_name(pin.value)), f"as {variable} in {pin.path} says")
        for agent in self._latest_first:
            if self._ran_under(agent, alias):
                return self._meaning(agent.work.models[0], "which it was seen to run")
        newest = self._prices.model_for(alias, self._seen, self._at)
        if newest is None:
            return Meaning(model=name, is_priced=False)
        where = "that ran" if newest in self._seen else "on the price list"
        return Meaning(model=newest, evidence=f"the newest of its family {where}")

    def _meaning(self, model: str, evidence: str) -> Meaning:
        is_priced = self._prices.model_for(model, (), self._at) is not None
        return Meaning(model=model, is_priced=is_priced, evidence=evidence)

    def _as_seen(self, model: str) -> str:
        """Two spellings of one model share a cache, so the spelling in the transcripts is preferred."""
        name = canonical(model)
        spellings = [seen for seen in self._seen if name and canonical(seen) == name]
        return min(spellings, default=model)

    def _ran_under(self, agent: Agent, alias: str) -> bool:
        if agent.parent is None or self._catalog.settings.forces_model:
            return False
        if agent.asked_model:
            return bare_name(agent.asked_model) == alias
        definition = self._catalog.find(agent.type or "")
        if definition is None or bare_name(definition.model or "") != alias:
            return False
        # A run on another family shows only that the definition has been edited since.
        return family(agent.work.models[0]) in (alias, None)
