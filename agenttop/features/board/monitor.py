"""The board's reader thread: it follows every session, and posts a board when something has changed."""

from __future__ import annotations

import os
import threading
import time
from collections.abc import Callable
from typing import TYPE_CHECKING

from msgspec.structs import replace

from agenttop.claude.layout import projects_folder, registry_folder, session_id
from agenttop.features.board.builder import BoardBuilder
from agenttop.features.board.session_index import SessionIndex
from agenttop.model.board import Board
from agenttop.sessions.repository import SessionRepository
from agenttop.world import World

if TYPE_CHECKING:
    from agenttop.sessions.watcher import Watcher

_TICK = 3.0  # Processes die and time passes with no event to say so.
_POLL_FOR = 120.0
_SCAN_SHARE, _POLL_SHARE = 0.001, 0.05  # Of one core, for scans while events arrive, and while they do not.
_LONGEST_UNSCANNED = 60.0
_COALESCE = 0.25
_READ_SECONDS, _FIRST_READ_SECONDS = 0.25, 0.06


class BoardMonitor:
    def __init__(self, world: World, post: Callable[[Board], object]) -> None:
        self._world, self._post = world, post
        self._thread = threading.Thread(target=self._run, name="board", daemon=True)
        self._woken, self._shown, self._stopping = threading.Event(), threading.Event(), threading.Event()
        self._marked: set[str] = set()
        self._current: str | None = None
        self._board = Board()
        self._here_for: object = None
        self._owes_board = True  # Even one that is the same as the last.
        self._scan_at = self._scanned_at = self._scan_cost = self._poll_until = 0.0

    def start(self) -> None:
        self._thread.start()

    def show(self, current: str | None) -> None:
        """The board is on show. The session behind it says which project is this one."""
        self._current = current
        self._owes_board = True
        self._shown.set()
        self._woken.set()

    def hide(self) -> None:
        """Nothing is read until it is shown again."""
        self._shown.clear()

    def stop(self) -> None:
        for event in (self._stopping, self._shown, self._woken):
            event.set()
        if self._thread.is_alive():
            self._thread.join(0.5)

    def _mark(self, path: str) -> None:
        self._marked.add(path)
        self._woken.set()

    def _run(self) -> None:
        try:
            self._repository = SessionRepository(self._world)
            self._session_index = SessionIndex(self._repository)
            self._board_builder = BoardBuilder(self._repository)
            self._session_index.scan()
            self._session_index.catch_up(_FIRST_READ_SECONDS, live_only=True)
            self._publish()
            self._shown.wait()
            from agenttop.sessions.watcher import Watcher  # Kept off the first paint.

            watcher = Watcher(self._mark)
            try:
                self._follow(watcher)
            finally:
                watcher.close()
            self._session_index.save()
        except Exception as error:
            # The last board must not pass for a live one.
            self._post(replace(self._board, failure=f"{type(error).__name__}: {str(error)[:200]}"))

    def _follow(self, watcher: Watcher) -> None:
        is_saved = False
        while self._shown.wait() and not self._stopping.is_set():
            self._woken.clear()
            self._take_marks()
            if time.monotonic() >= self._scan_at:
                self._scan(watcher)
            started = time.thread_time()
            self._session_index.review()
            self._session_index.catch_up(_READ_SECONDS)
            self._publish()
            if self._session_index.is_behind:
                continue
            cost = time.thread_time() - started
            if not is_saved:
                self._session_index.save()
                is_saved = True
            # However much is written, reading it takes about a fifth of a core at most.
            self._stopping.wait(min(max(_COALESCE, 4 * cost), _TICK))
            self._woken.wait(min(_TICK, self._scan_at - time.monotonic()))

    def _take_marks(self) -> None:
        paths = [self._marked.pop() for _ in range(len(self._marked))]
        registry = str(registry_folder(self._world.claude_dir))
        others = [path for path in paths if registry not in (path, os.path.dirname(path))]
        if len(others) < len(paths):
            self._session_index.read_registry()
        if [path for path in others if not self._session_index.notice(path)] or registry in paths:
            self._scan_at = min(self._scan_at, self._scanned_at + self._scan_cost / _POLL_SHARE)

    def _scan(self, watcher: Watcher) -> None:
        """Of everything, since events can be lost and mounts send none."""
        config = self._world.claude_dir
        all_watched = watcher.watch({projects_folder(config): True, registry_folder(config): False})
        started, is_routine = time.thread_time(), self._scanned_at > 0
        self._session_index.read_registry()
        has_changed = self._session_index.scan()
        self._scanned_at, self._scan_cost = time.monotonic(), time.thread_time() - started
        if is_routine and has_changed and not self._marked:
            self._poll_until = self._scanned_at + _POLL_FOR
        if all_watched and self._scanned_at > self._poll_until:
            self._scan_at = self._scanned_at + min(max(_TICK, self._scan_cost / _SCAN_SHARE), _LONGEST_UNSCANNED)
        else:
            self._scan_at = self._scanned_at + max(1.0, self._scan_cost / _POLL_SHARE)

    def _publish(self) -> None:
        board = self._board_builder.board(self._session_index.history(), self._session_index.unread)
        here = self._here(board) if self._shown.is_set() else self._board.here
        board = replace(board, here=here)
        if board != self._board or self._owes_board:
            self._board, self._owes_board = board, False
            self._post(board)

    def _here(self, board: Board) -> frozenset[str] | None:
        current = self._current
        if (wanted := (current, {row.path for row in board.rows})) == self._here_for:
            return self._board.here
        self._here_for, repository = wanted, self._repository
        own = repository.project().transcripts()
        if current and current not in own:
            own = repository.project(repository.world_of(current)).transcripts()
        ids = set(map(session_id, own))
        names = {row.project for row in board.rows if row.id in ids and row.cwd}  # For its worktrees' sake.
        return frozenset(row.path for row in board.rows if row.id in ids or row.project in names)
