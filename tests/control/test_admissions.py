import json
import time

from msgspec.structs import replace

from agenttop.control.guard.hook import answer_to
from agenttop.model.guard import Guard
from agenttop.world import World


def test_a_spawn_that_was_admitted_and_never_began_gives_up_its_place_after_ten_minutes(stage, monkeypatch):
    stage.script.play()
    here = World.here
    start = time.time()

    def is_admitted(call, seconds):
        monkeypatch.setattr(World, "here", lambda *given: replace(here(*given), clock=lambda: start + seconds))
        event = {"transcript_path": str(stage.script.transcript), "cwd": str(stage.project), "tool_use_id": call}
        return not answer_to(Guard(max_agents=1), json.dumps(event).encode(), [])

    assert is_admitted("first", 0)
    assert not is_admitted("second", 590)
    assert is_admitted("third", 610)
