"""The store does not answer with a status that time alone can change."""

from helpers import START, respond


def test_a_last_word_settles_though_the_session_was_stored_before(stage):
    """Old releases write no stop reason, so only half a minute of silence shows that a turn has ended."""
    respond(stage.main, "There are twelve.", stop=None, output_tokens=5)

    def status_after(seconds):
        return stage.read(START + seconds, cache=stage.home / "cache").main.status.value

    assert status_after(5) == "running"
    assert status_after(60) == "idle"
