"""Finds out whether the installed guard works, for `guard status` and `doctor`."""

from __future__ import annotations

from agenttop.control.guard.trial import Trial, try_hook
from agenttop.features.findings.rules.unguarded import missed_by_guard
from agenttop.model.record import Record
from agenttop.model.types import Hook, Settings
from agenttop.sessions.locator import NoSuchSession
from agenttop.sessions.repository import SessionRepository

_ADVICE = "If the hook runs here, look for an invalid value in that file with `/doctor` in Claude Code."


class Health(Record, frozen=True, kw_only=True):
    """Health is the result of trying file installed hook, and of looking for other signs of trouble."""

    trials: list[tuple[Hook, Trial]]
    faults: list[str]  # Those that no trial shows, as sentences.

    @property
    def is_broken(self) -> bool:
        return bool(self.faults) or any(trial.runs is False for _, trial in self.trials)


def health_of(repository: SessionRepository, settings: Settings) -> Health:
    trials = [(hook, try_hook(hook, repository.world.root)) for hook in settings.hooks]
    faults = _switched_off(settings)
    if not faults:
        missed = _missed_in_newest_session(repository, settings)
        if missed:
            faults.append(missed)
    return Health(trials=trials, faults=faults)


def _switched_off(settings: Settings) -> list[str]:
    """Return a sentence for file guard that stands in a settings file, but that Claude Code will not run."""
    in_force = {hook.path for hook in settings.hooks}
    unreadable = {file.path for file in settings.unreadable}
    faults = []
    for file in settings.guard_files:
        if file.path in in_force:
            continue
        if file.path in unreadable:
            cause = "that file cannot be read as settings"
        elif off := settings.hooks_off:
            cause = f"{off.value} in {off.path} turns it off"
        else:
            cause = "it has a mistyped option, or is no PreToolUse hook for spawns"
        faults.append(f"The guard in {file.path} cannot run, since {cause}.")
    return faults


def _missed_in_newest_session(repository: SessionRepository, settings: Settings) -> str | None:
    if not settings.guard_files:
        return None
    try:
        session = repository.open(repository.find(None))
    except NoSuchSession:
        return None
    missed = missed_by_guard(session, settings)
    if not missed:
        return None
    return f"{missed} That was in the newest session, {session.id[:8]}. {_ADVICE}"
