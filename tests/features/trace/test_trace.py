import json

import pytest
from helpers import named, rewrite
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from agenttop.demo.setup import SimulatedSetup
from agenttop.features.trace.chains import Tracer
from agenttop.features.trace.phrase import Phrase
from agenttop.sessions.bodies import matching_rows, read_body
from scripts.still import START

FACT = "The gateway gives up after 45 seconds."


def chains(stage, phrase="45 seconds"):
    """Each as its source, and its agents' descriptions."""
    names = {agent["id"]: name for name, agent in stage.agents().items()}
    found = stage.json("trace", phrase)["chains"]
    return [(chain["origin"]["source"], [names[key] for key in chain["agents"]]) for chain in found]


def reader(parent, name="Reader", **more):
    child = parent.spawn("worker", name, "Look it up.", **more)
    return child.use("Read", f"1\t{FACT}", file_path="docs/gateway.md")


def rows(text):
    return [json.dumps({"content": text}, ensure_ascii=escapes).encode(errors="replace") for escapes in (True, False)]


@pytest.mark.parametrize(
    ("phrase", "text"),
    [
        ("45 seconds", "after **45**\n  `Seconds`."),
        ("**45** seconds", "_45 seconds_"),
        ("45 seconds", "145 seconds, or 45 seconds"),
        ("after 45 seconds", "  7\t# after 45\n  8\t# seconds"),
        ("the docs say", "[the docs](https://a.example/b) say"),
        ("1,200 rows", "1200 rows"),
        ("1200000", "$1,200,000."),
        ("180ms", "180 ms"),
        ('say "no" to c:\\new', 'Say "no" to C:\\new'),
        ("größe ändern", "GRÖßE\u00a0ÄNDERN"),
        ("привет", "ПРИВЕТ"),
        ("οδος", "ΟΔΟΣ"),
        ("設定", "この設定は"),
        ("startを追加", "`start`を追加"),
        ("max_retries", "MAX\\_RETRIES"),
        ("3 passed", "\x1b[1m3\x1b[0m passed"),
    ],
)
def test_a_phrase_is_found_however_it_is_written(phrase, text):
    assert Phrase(phrase).find(text)
    assert all(map(Phrase(phrase).may_be_in, rows(text)))


@pytest.mark.parametrize(
    ("phrase", "text"),
    [
        ("45 seconds", "145 seconds"),
        ("45 seconds", "1.45 seconds"),
        ("200", "1,200"),
        ("45", "45.5 or 45,000 or 450 or a45"),
        ("cat", "concatenate cats"),
        ("1 2", "12"),
        ("4.5", "4. 5"),
        ("a.*b", "a-b"),
    ],
)
def test_part_of_a_word_or_number_is_no_match(phrase, text):
    assert Phrase(phrase).find(text) is None


@given(st.text('abnÉé я12,.*_`"\\&<[]()#-\n\t', max_size=12))
def test_the_test_of_bytes_lets_every_match_through(text):
    if (phrase := Phrase(text)).find(text):
        assert all(map(phrase.may_be_in, rows(text)))


@pytest.mark.parametrize("way", ["foreground", "background", "hand-back"])
def test_it_goes_up_through_results(stage, way):
    lead = stage.main.spawn("lead", "Lead", "Find out.")
    child = reader(lead, background=way != "foreground")
    (child.hand_back if way == "hand-back" else child.answer)("<It> is **45** seconds & no more.")
    stage.main.collect(lead.collect(child).answer("45 Seconds, I hear.")).answer("It is 45 seconds.")
    assert chains(stage) == [("tool", ["Reader", "Lead", "main"])]
    (chain,) = stage.json("trace", "45 seconds")["chains"]
    assert (chain["origin"]["label"], chain["origin"]["words"]) == ("docs/gateway.md", FACT)
    assert [hop["via"] for hop in chain["hops"]] == ["tool", "result", "result"]
    assert chain["hops"][1]["words"] == "45 Seconds, I hear."


def test_a_notification_is_searched_without_its_escapes(stage):
    said = "Use List<int> when a && b."
    stage.main.collect(stage.main.spawn("worker", "Child", "Go.", background=True).answer(said)).answer(said)
    assert chains(stage, "List<int> when a && b") == [("model", ["Child", "main"])]


def test_it_goes_down_through_a_prompt_and_comes_back(stage):
    child = stage.main.spawn("worker", "Child", "Please do the job.")
    stage.main.collect(child.answer("I did the job.")).answer("The job is done.")
    assert chains(stage, "the job") == [("user", ["main", "Child", "main"])]


def test_it_goes_through_a_later_message(stage):
    child = stage.main.spawn("worker", "Child", "Wait.").answer("Ready.")
    stage.main.collect(child).use("Bash", FACT, command="probe").use("SendMessage", to=child.id, message=FACT)
    child.now = stage.main.now
    child.hear(f"The coordinator sent a message while you were working:\n{FACT}")
    child.answer("45 seconds, then.")
    assert chains(stage) == [("tool", ["main", "Child"])]


def test_a_fork_has_what_its_parent_had_read(stage):
    stage.main.use("Bash", FACT, command="probe")
    stage.main.collect(stage.main.spawn("fork", "Fork", "Go on.").answer("It is 45 seconds."))
    assert chains(stage) == [("tool", ["main", "Fork"])]


def test_what_came_after_it_was_said_is_no_hop(stage):
    child = reader(stage.main, background=True).wait(60).answer(FACT)
    stage.main.answer("I guess 45 seconds.").collect(child).answer("Done.")
    assert chains(stage) == [("model", ["main"]), ("tool", ["Reader"])]


def test_the_echo_of_its_own_words_is_no_source(stage):
    stage.main.use("Edit", f"Updated: {FACT}", file_path="a.md", new_string=FACT).answer(FACT)
    assert chains(stage) == [("model", ["main"])]


def test_the_number_of_a_line_is_not_in_the_file(stage):
    stage.main.use("Read", "45\tseconds = 3", file_path="a.py").answer("45 seconds")
    assert chains(stage) == [("model", ["main"])]


@pytest.mark.parametrize(("where", "label"), [("instructions", "CLAUDE.md"), ("system", "system prompt")])
def test_instructions_are_an_origin(stage, where, label):
    stage.script.setups["worker"] = replace(
        SimulatedSetup(tools=(), system="Work.", instructions="Be kind."), **{where: FACT}
    )
    stage.main.collect(stage.main.spawn("worker", "Child", "Go.").answer(FACT))
    assert chains(stage) == [("instructions", ["Child"])]
    assert stage.json("trace", "45 seconds")["chains"][0]["origin"]["label"] == label


def test_a_child_whose_file_is_missing_is_not_said_to_have_made_it_up(stage):
    stage.main.collect(reader(stage.main).answer(FACT)).answer(FACT)
    rewrite(stage.script, lambda path, row: None if "subagents" in path.parts else (path, row))
    assert chains(stage) == [("tool", ["main"])]


def test_chains_grow_with_the_hops_and_not_with_the_paths(stage):
    for number in range(40):
        child = stage.main.spawn("worker", f"Child {number}", FACT).use("Bash", FACT, command="probe")
        stage.main.collect(child.answer(FACT))
    stage.main.answer(FACT)
    found = chains(stage)
    assert len(found) == 80
    assert max(len(agents) for _, agents in found) == 3
    assert "and 60 more chains" in stage.run("trace", "45 seconds").stdout


def test_a_growing_session_is_searched_once_and_can_be_wound_back(stage):
    stage.main.collect(reader(stage.main).answer(FACT)).wait(100).answer(FACT)
    asked = []
    tracer = Tracer(
        Phrase("45 seconds"), lambda refs, passes: asked.extend(refs) or matching_rows(refs, passes), read_body
    )
    early, late = stage.read(START + 50), stage.read()
    child = named(late, "Reader").id
    for session, agents in ((early, [child]), (late, [child, "main"]), (early, [child])):
        assert [[hop.arrival.agent for hop in chain] for chain in tracer.trace(session).chains] == [agents]
    assert len(asked) == len(set(asked))
    assert tracer.trace(late, lambda: False).chains == []


def test_what_nobody_repeated_is_still_found(stage):
    stage.main.collect(reader(stage.main).answer("Read it."))
    assert chains(stage) == [("tool", ["Reader"])]
    assert "nobody repeated it" in stage.run("trace", "45 seconds").stdout


@pytest.mark.parametrize(("phrase", "words"), [("", "nothing to trace"), ("** `", "nothing to"), ("zebra", "nowhere")])
def test_an_empty_or_absent_phrase_gets_a_message(stage, phrase, words):
    stage.script.play()
    result = stage.run("trace", phrase)
    assert (result.exit_code, result.stdout) == (1, "")
    assert words in result.stderr


def test_text_stays_text(stage):
    stage.main.use("Bash", "[/x] \x1b]0;title\x07 45 seconds \u202e", command="probe").answer("[bold]45 seconds")
    stage.script.play()
    printed = stage.run("trace", "45 seconds").stdout
    assert "[/x]" in printed
    assert "[bold]45 seconds" in printed
    assert not {"\x1b", "\x07", "\u202e"} & set(printed)
