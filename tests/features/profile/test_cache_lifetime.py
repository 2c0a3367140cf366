"""A cache that was written for an hour lasts just that long."""

import pytest
from helpers import respond


@pytest.mark.parametrize(("minutes", "has_expired"), [(59, False), (61, True)])
def test_a_miss_is_put_down_to_expiry_only_after_the_hour(stage, minutes, has_expired):
    def send_uncached(tokens):
        written = {"ephemeral_1h_input_tokens": tokens}
        respond(stage.main, output_tokens=5, cache_creation_input_tokens=tokens, cache_creation=written)

    send_uncached(20_000)
    stage.main.wait(minutes * 60).hear("Go on.")
    send_uncached(20_010)
    stage.script.play()
    (miss,) = stage.json("profile")["misses"]
    assert (miss["why"] == "expired") is has_expired
