"""Two sessions compared from the board."""

import pytest
from helpers import START, respond, screen_text, sees

from agenttop.tui.screens.board import BoardScreen
from scripts.still import press

pytestmark = pytest.mark.anyio


async def test_the_board_compares_with_the_session_on_show(stage):
    earlier, main = stage.session("The earlier try.", START - 500, seed=1)
    for number in range(30):
        worker = main.spawn("worker", f"[b]job {number}", "Work.")
        respond(worker, output_tokens=10_000)
        main.collect(worker)
    main.answer("Done.").close()
    earlier.play()
    stage.main.answer("Done.").close()
    app = stage.app(named=True)
    async with app.run_test() as pilot:
        await press(pilot, "s")
        await sees(app, "The earlier try.")
        assert "^d compare" in screen_text(app)
        await press(pilot, "ctrl+d")
        assert isinstance(app.screen, BoardScreen)
        await press(pilot, *"earlier", "ctrl+d")
        await sees(app, "less than A")
        assert f"A {earlier.session[:8]}" in screen_text(app)
        assert "job 29" not in screen_text(app)
        await press(pilot, "G")
        await sees(app, "- [b]job 29")
        await press(pilot, "escape")
        assert isinstance(app.screen, BoardScreen)
        assert "1 of 2" in screen_text(app)
