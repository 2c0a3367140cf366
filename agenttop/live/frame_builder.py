"""Makes frames from a reader's state, as it is now or as it was."""

from __future__ import annotations

from msgspec.structs import replace

from agenttop.claude.definitions.settings import depth_limit
from agenttop.features.findings.findings_cache import FindingsCache
from agenttop.features.planning.lint import lint
from agenttop.features.tree.timeline import timeline
from agenttop.live.followed_session import FollowedSession
from agenttop.live.frame import Frame, ReplayPosition, frame_of
from agenttop.model.finding import Finding
from agenttop.model.session import Liveness, Session
from agenttop.model.types import Catalog


class FrameBuilder:
    def __init__(self, ignored: frozenset[str]) -> None:
        self.with_timeline = False
        self.replay_at: float | None = None
        self.moments: tuple[float, ...] = ()  # Emptied when the files change.
        self.findings = FindingsCache(ignored)
        self._ignored = ignored
        self._linted: object = None
        self._lint: tuple[Finding, ...] = ()

    def frame(self, followed: FollowedSession | None, catalog: Catalog, liveness: Liveness, now: float) -> Frame:
        session, replay = self._session(followed, liveness, now) if followed else (None, None)
        limit = depth_limit(catalog.settings, *((session.version, session.deepest) if session else ()))
        linted = (catalog, limit, [name for name, _ in session.listed_types] if session else [])
        if linted != self._linted:
            self._linted, self._lint = linted, tuple(lint(*linted, self._ignored))
        progress = followed.reader.progress if followed else None
        findings: list[Finding] = []
        if followed and session and progress is None:  # Half a session would give false alarms.
            then = replay.now(now) if replay else now
            findings = self.findings.of(session, catalog, limit, followed.prices, then, may_lag=replay is None)
        else:
            self.findings.due_at = None
        return replace(
            frame_of(session, catalog, limit, findings),
            lint=self._lint,
            replay=replay,
            timeline=timeline(session) if session and self.with_timeline else None,
            progress=progress,
        )

    def _session(
        self, followed: FollowedSession, liveness: Liveness, now: float
    ) -> tuple[Session, ReplayPosition | None]:
        if self.replay_at is not None:
            self.moments = self.moments or followed.reader.moments()
        if self.replay_at is None or not self.moments:
            return followed.now(liveness, now), None
        replay = ReplayPosition(min(max(self.replay_at, self.moments[0]), self.moments[-1]), self.moments)
        # It wrote again later, so it was alive. Permission prompts leave no record.
        liveness = liveness if replay.at_end else Liveness(live=True)
        return followed.at(replay.at, liveness, replay.now(now), replay.at_end), replay
