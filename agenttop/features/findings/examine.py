"""Gathers what the rules need to know about a session, and runs them."""

from collections.abc import Collection
from typing import NamedTuple

from agenttop.claude.definitions.settings import depth_limit
from agenttop.features.findings.diagnose import diagnose
from agenttop.model.finding import Finding
from agenttop.model.session import Session
from agenttop.model.text import Texts
from agenttop.model.types import Catalog, DepthLimit
from agenttop.sessions.repository import SessionRepository
from agenttop.world import World


class Examination(NamedTuple):
    """An examination holds a session's findings, and the depth limit that they assume."""

    depth_limit: DepthLimit
    findings: list[Finding]


def examine(
    repository: SessionRepository,
    world: World,
    session: Session,
    texts: Texts,
    ignore: Collection[str] = (),
    *,
    catalog: Catalog | None = None,
) -> Examination:
    """Run every rule but those that `ignore` or the config file turns off.

    The definitions are read from the world's project, unless the caller has their `catalog` already.
    """
    if catalog is None:
        catalog = world.definitions().load()
    limit = depth_limit(catalog.settings, session.version, session.deepest)
    ignored = {*ignore, *world.options.ignore}
    findings = diagnose(session, catalog, limit, repository.prices, world.clock(), texts, ignored)
    return Examination(limit, findings)
