import time

from helpers import START, named, statuses
from msgspec.structs import replace

from agenttop.claude.liveness import probe_process
from agenttop.demo.story import write_demo
from agenttop.sessions.repository import SessionRepository
from agenttop.sessions.text_resolver import TextResolver
from scripts.still import still_world


def session_at(home, start, seconds, **changes):
    script = write_demo(home, start)
    script.play(start + seconds)
    world = replace(still_world(home, script.project, start + seconds), **changes)
    return TextResolver().of(SessionRepository(world).open(str(script.transcript)))


def test_it_opens_on_a_living_session_though_that_is_older_than_this_process(scratch_home):
    session = session_at(scratch_home, time.time(), 2, probe=probe_process)
    assert statuses(session)["Replay Friday's load"] == "running"
    assert "lost" not in statuses(session).values()


def test_the_tree_fits_a_small_screen_and_the_lead_pays_twice_for_its_context(scratch_home):
    session = session_at(scratch_home, START, 80)
    assert len(session.agents) <= 11
    later = list(named(session, "Find the checkout fault").work.requests)[1:]
    assert sum(not request.tokens.cache_read for request in later) == 2
