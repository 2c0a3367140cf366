"""The board says when its totals lack what the history kept."""

import pytest
from helpers import START, respond
from msgspec.structs import replace

from agenttop.folders import data_folder
from agenttop.sessions.history.file import FILE_NAME
from agenttop.tui.app import AgentTop
from scripts.still import until

pytestmark = pytest.mark.anyio


async def test_the_board_warns_of_a_damaged_history(stage):
    respond(stage.main, output_tokens=10)
    stage.script.play()
    data_folder().mkdir(parents=True)
    (data_folder() / FILE_NAME).write_bytes(b"no database" * 99)
    app = AgentTop(replace(stage.world(START + 300), history=data_folder()), stage.home / "preferences", on_board=True)
    async with app.run_test():
        await until(lambda: any("is damaged" in each.message for each in app._notifications))
