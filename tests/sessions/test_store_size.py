"""The store gives back the room of sessions that are gone."""

from helpers import START

from agenttop.folders import cache_folder
from agenttop.sessions.store import FILE_NAME


def test_the_store_shrinks_when_sessions_are_deleted(stage):
    scripts = []
    for seed in range(1, 101):
        script, main = stage.session("Do the job.", START + seed, seed)
        main.answer("Done.").close()
        script.play()
        scripts.append(script)
    assert len(stage.json("sessions")["sessions"]) == 100
    store = cache_folder() / FILE_NAME
    full = store.stat().st_size
    for script in scripts[1:]:
        script.transcript.unlink()
    assert len(stage.json("sessions")["sessions"]) == 1
    assert store.stat().st_size < full / 2
