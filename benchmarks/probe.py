"""Runs agenttop, or a bare Textual app, and logs what each paint showed: probe.py LOG [bare]."""

import gc
import sys
import time

if sys.argv[2:] != ["bare"]:
    gc.set_threshold(1_000_000)  # As agenttop has it by the time that it imports Textual.

from textual.app import App, ComposeResult


def log_paint(app: App) -> None:
    main = getattr(app, "main", None)
    frame = main and main.frame
    session = frame and frame.session
    requests = session.main.subtree.requests if session else -1
    loading = not session or frame.progress is not None
    log.write(f"{time.monotonic()} {requests} {int(loading)} {main.agents.index if main else 0}\n")


with open(sys.argv.pop(1), "w", buffering=1) as log:
    App.post_display_hook = log_paint
    if sys.argv[1:] == ["bare"]:
        from textual.widgets import Static

        class Bare(App):
            def compose(self) -> ComposeResult:
                yield Static("Hello")

        Bare().run()
    else:
        from agenttop.__main__ import main

        main()
