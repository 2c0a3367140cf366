"""Finds out what a hold needs to know of a session. It is read in a child process, which takes its memory with it."""

from typing import NamedTuple

from agenttop.control.hook_event import HookEvent
from agenttop.control.spending import ancestry_in
from agenttop.control.state.digest import Digest
from agenttop.control.state.folder import stamp_of


class HoldingFacts(NamedTuple):
    """These facts say who works for whom, and what the settings say of holding."""

    session: str  # For a teammate in a pane, this is its lead's.
    teammate: str
    parents: dict[str, str]
    on_api_key: bool
    hook_seconds: float  # How long Claude Code waits for the guard.
    pause_at: float | None  # The lowest `--pause-at` in the settings.
    stamps: dict[str, list[int]]  # Those of the settings files that have a guard.

    def ancestry(self, agent: str) -> list[str]:
        return ancestry_in(self.parents, agent)

    @property
    def have_settings_changed(self) -> bool:
        return any(stamp_of(path) != stamp for path, stamp in self.stamps.items())


def facts_of(event: HookEvent, most_seconds: float) -> HoldingFacts:
    """Return facts that are at most that old. To read them anew also ends the pauses of ended sessions."""
    digest = Digest(event.state, "hold", event.transcript, HoldingFacts, lambda: _read(event))
    if digest.summary is None or digest.age > most_seconds or _are_outdated(digest.summary, event):
        digest.renew_in_background(wait=True)
    return digest.summary or digest.renew()


def _are_outdated(facts: HoldingFacts, event: HookEvent) -> bool:
    caller = event.caller(facts.teammate)
    is_new_agent = bool(caller) and caller not in facts.parents
    return is_new_agent or facts.have_settings_changed


def _read(event: HookEvent) -> HoldingFacts:
    from agenttop.control.session_reading import SessionReading
    from agenttop.model.types import USUAL_HOOK_SECONDS
    from agenttop.sessions.pause_orders import pauses_in_force

    reading = SessionReading(event)
    pauses_in_force(reading.repository.world)
    spending = reading.spending()
    hooks = reading.repository.world.definitions().settings().hooks
    thresholds = [hook.guard.pause_at for hook in hooks if hook.guard.pause_at is not None]
    return HoldingFacts(
        session=spending.session,
        teammate=spending.teammate,
        parents=spending.parents,
        on_api_key=reading.session.on_api_key,
        hook_seconds=max((hook.timeout for hook in hooks), default=USUAL_HOOK_SECONDS),
        pause_at=min(thresholds, default=None),
        stamps={hook.path: stamp_of(hook.path) for hook in hooks},
    )
