"""The one reader thread: it follows the files and posts a frame when something has changed."""

from __future__ import annotations

import gc
import os
import threading
import time
from collections.abc import Callable
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import TYPE_CHECKING

from msgspec.structs import replace

from agenttop.claude.definitions.settings import depth_limit
from agenttop.claude.layout import is_subagent_file, registry_folder
from agenttop.claude.liveness import read_registry
from agenttop.control.state.orders import ordered_in
from agenttop.live.followed_session import FollowedSession, asking_elsewhere
from agenttop.live.frame import Frame, frame_of
from agenttop.live.frame_builder import FrameBuilder
from agenttop.live.session_selector import SessionSelector
from agenttop.live.watched_folders import agent_folders, session_folders
from agenttop.model.agent import ACTIVE
from agenttop.model.session import Liveness
from agenttop.model.stop_orders import stopping
from agenttop.model.types import Catalog
from agenttop.sessions.repository import SessionRepository
from agenttop.world import World

if TYPE_CHECKING:
    from agenttop.sessions.watcher import Watcher

_TICK = 2.0  # Processes die and time passes with no event to say so.
_POLL = 0.5  # Between scans where events do not arrive.
_POLL_FOR = 120.0
_SCAN_SHARE = 0.003  # Of one core, for scans while events do arrive.
_COALESCE = 0.05
_READ_SECONDS, _FIRST_READ_SECONDS = 0.3, 0.04
_OTHERS_EVERY = 0.25


class Monitor:
    def __init__(self, world: World, transcript: str | None, post: Callable[[Frame], object]) -> None:
        self._world = world
        self._post = post
        self._inbox: SimpleQueue[str | Callable[[], None]] = SimpleQueue()  # Changed paths, and requests.
        self._asked = self._taken = self._answered = 0
        self._stopping = False
        self._shown = threading.Event()
        self._thread = threading.Thread(target=self._run, name="reader", daemon=True)
        self._named = transcript
        self._followed: FollowedSession | None = None
        self._catalog = Catalog()
        self._liveness = Liveness()
        self._frame: Frame | None = None
        self._frame_builder = FrameBuilder(world.options.ignore)
        self._stale = True
        self._is_saved = False
        self._scan_at = self._poll_until = self._built_at = self._looked_at = self._building = 0.0
        self._agent_folders: tuple[str, ...] = ()

    def start(self) -> None:
        self._thread.start()

    def go_on(self) -> None:
        """The first frame has been painted, and had the interpreter to itself until now."""
        self._shown.set()

    def stop(self) -> None:
        self._stopping = True
        self._shown.set()
        self._inbox.put(lambda: None)
        if self._thread.is_alive():
            self._thread.join(0.5)

    def open(self, transcript: str) -> None:
        self._ask(lambda: self._open(transcript))

    def seek(self, at: float | None) -> None:
        """Replay the session as it was at that time, or with None follow it live."""
        self._ask(lambda: setattr(self._frame_builder, "replay_at", at))

    def show_timeline(self, shown: bool) -> None:
        self._ask(lambda: setattr(self._frame_builder, "with_timeline", shown))

    def refresh(self) -> None:
        self._ask(lambda: None)

    def is_idle(self) -> bool:
        """Whether every request so far has had its frame."""
        return self._asked == self._answered

    def _ask(self, request: Callable[[], None]) -> None:
        self._asked += 1
        self._inbox.put(request)

    def _enter(self, world: World) -> None:
        self._project = self._repository.project(world)
        self._follower = SessionSelector(self._project)
        self._definitions = world.definitions()

    def _open(self, transcript: str) -> None:
        if transcript not in self._project.transcripts():
            is_ours = transcript in self._repository.project().transcripts()
            self._enter(self._world if is_ours else self._repository.world_of(transcript))
        self._save()
        self._begin(transcript)

    def _begin(self, transcript: str) -> None:
        self._followed = FollowedSession(self._repository, transcript)
        # The folder that it was started in decides its types and settings.
        self._definitions = self._repository.world_of(transcript, self._project.world).definitions()
        gc.unfreeze()
        self._follower.newer = self._frame_builder.replay_at = None
        self._stale, self._is_saved, self._scan_at, self._frame_builder.moments = True, False, 0.0, ()

    def _save(self) -> None:
        if self._followed:
            self._followed.save()
            self._is_saved = True

    def _run(self) -> None:
        try:
            self._repository = SessionRepository(self._world)
            self._enter(self._world)
            if self._named:
                self._begin(self._named)
            self._look()
            self._catch_up(_FIRST_READ_SECONDS)
            self._shown.wait(_TICK)
            from agenttop.sessions.watcher import Watcher  # Kept off the first frame.

            watcher = Watcher(self._inbox.put)
            try:
                self._follow(watcher)
            finally:
                watcher.close()
            self._save()
        except Exception as error:
            # The last frame must not pass for a live one.
            frame = self._frame or frame_of(None, Catalog(), depth_limit(Catalog().settings))
            self._post(replace(frame, failure=f"{type(error).__name__}: {str(error)[:200]}"))

    def _follow(self, watcher: Watcher) -> None:
        while not self._stopping:
            loading = self._is_behind()
            wake_at = min(self._scan_at, self._frame_builder.findings.due_at or self._scan_at)
            self._take_inbox(0 if loading else min(_TICK, wake_at - time.monotonic()))
            if time.monotonic() >= self._scan_at:
                self._scan(watcher)
            before, published = self._building, self._catch_up(max(_READ_SECONDS, 10 * self._building))
            if self._followed and self._followed.has_loaded and not self._is_saved:
                self._save()
            if published and not loading and self.is_idle():
                time.sleep(max(_COALESCE, min(before, self._building)))  # One slow frame is no reason to hold back.

    def _is_behind(self) -> bool:
        return self._followed is not None and self._followed.reader.is_behind

    def _catch_up(self, seconds: float) -> bool:
        """True if a frame was made."""
        if self._followed is not None:
            self._read(self._followed, seconds)
        started = time.monotonic()
        published = self._publish()
        self._answered, self._building = self._taken, time.monotonic() - started
        return published

    def _read(self, followed: FollowedSession, seconds: float) -> None:
        deadline = time.monotonic() + seconds
        while followed.reader.read(0):
            self._stale, self._frame_builder.moments = True, ()
            if not followed.has_loaded:
                gc.freeze()  # What the first reading keeps is kept for good. To sweep it again and again stalls keys.
            if time.monotonic() > deadline or self._stopping:
                break
        if not followed.has_loaded:
            self._look_around()

    def _look_around(self) -> None:
        if self._followed and not self._is_behind() and self._frame_builder.replay_at is None:
            now = self._world.clock()
            self._stale |= self._followed.look_around(self._liveness_at(now), now)

    def _take_inbox(self, wait: float) -> None:
        items = []
        try:
            items.append(self._inbox.get(timeout=max(wait, 0)))
            items += [self._inbox.get_nowait() for _ in range(self._inbox.qsize())]
        except Empty:
            return
        registry = str(registry_folder(self._world.claude_dir)) + os.sep
        for item in dict.fromkeys(items):
            if not isinstance(item, str):
                item()
                self._taken, self._stale = self._taken + 1, True
            elif (files := self._followed and self._followed.reader.files) and (
                item in files.found or (item.startswith(self._agent_folders) and is_subagent_file(item))
            ):
                files.check([item])
            elif not item.startswith(registry):
                self._scan_at = min(self._scan_at, self._looked_at + _OTHERS_EVERY)

    def _look(self) -> None:
        """At everything, since events can be lost and mounts send none."""
        newer = self._follower.newer
        newest = self._follower.look(self._followed.reader.path if self._followed else None, self._liveness.live)
        if self._followed is None and newest:
            self._open(newest)
        if (catalog := self._definitions.load()) != self._catalog:
            self._catalog, self._stale = catalog, True
        self._stale |= newer != self._follower.newer
        if self._followed:
            self._followed.reader.scan()
            self._look_around()

    def _scan(self, watcher: Watcher) -> None:
        started = time.thread_time()
        expects_nothing = self._scan_at > self._looked_at + _OTHERS_EVERY and not self._is_behind()
        self._look()
        all_watched = watcher.watch(self._targets())
        self._looked_at = time.monotonic()
        if expects_nothing and self._is_behind() and self._inbox.empty():
            self._poll_until = self._looked_at + _POLL_FOR
        cost = time.thread_time() - started
        if all_watched and self._looked_at > self._poll_until:
            self._scan_at = self._looked_at + min(max(_TICK, cost / _SCAN_SHARE), 5 * _TICK)
        else:
            self._scan_at = self._looked_at + max(_POLL, min(10 * cost, _TICK))

    def _targets(self) -> dict[Path, bool]:
        path = self._followed.reader.path if self._followed else None
        self._agent_folders = agent_folders(self._repository.locator, path) if path else ()
        deep = [*self._definitions.watched(), *map(Path, self._agent_folders)]
        return dict.fromkeys(session_folders(self._project, path), False) | dict.fromkeys(deep, True)

    def _liveness_at(self, now: float) -> Liveness:
        self._repository.registry = read_registry(self._world.claude_dir)
        return self._followed.reader.liveness(now) if self._followed else Liveness()

    def _publish(self) -> bool:
        now = self._world.clock()
        liveness = self._liveness_at(now)
        shown = self._frame.session if self._frame else None
        # Some verdicts depend on how long an agent has been silent.
        ageing = shown and shown.main.status in ACTIVE and time.monotonic() - self._built_at > 2 * _TICK
        owes_findings = (due_at := self._frame_builder.findings.due_at) is not None and time.monotonic() >= due_at
        orders = ordered_in(self._world.state, self._followed.reader.id) if self._followed else frozenset()
        elsewhere = asking_elsewhere(self._repository, self._followed)
        self._stale |= self._frame is not None and (orders, elsewhere) != (self._frame.orders, self._frame.elsewhere)
        if not (self._stale or ageing or owes_findings or liveness != self._liveness):
            return False
        self._stale, self._liveness, self._built_at = False, liveness, time.monotonic()
        frame = self._frame_builder.frame(self._followed, self._catalog, liveness, now)
        frame = replace(
            frame, project=str(self._project.root), newer=self._follower.newer, prices=self._repository.prices
        )
        frame = replace(frame, elsewhere=elsewhere)
        if orders and frame.session:
            frame = replace(frame, orders=orders, stopping=stopping(frame.session, () if frame.replay else orders))
        if frame != self._frame:
            self._frame = frame
            self._post(frame)
        return True
