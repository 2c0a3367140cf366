import pytest
from helpers import drop_files, named

from agenttop.features.trace.claims import claims_in
from agenttop.features.trace.unseen import checked
from agenttop.live.frame import frame_of
from agenttop.model.types import Catalog, DepthLimit
from agenttop.sessions.bodies import read_body
from agenttop.themes.palettes import DARK
from agenttop.tui.reports.table import PageRequest
from agenttop.tui.reports.trace import TraceReport
from agenttop.widgets.pages.blocks import as_text, lay_out
from agenttop.widgets.pages.marks import marked_result
from agenttop.widgets.paint import console_of
from agenttop.widgets.view_state import OpenReport

ANSWER = "The pool in `src/pool.py` holds **1,200** connections for 45 seconds.\n\nNothing else stood out, at all."


def child_of(stage, kind="worker", prompt="Look."):
    return stage.main.spawn(kind, "Child", prompt)


def marks(stage, name="Child"):
    session = stage.read()
    found = checked(session, named(session, name), read_body)
    return {mark.claim.text: mark.child and session.agents[mark.child].description for mark in found.marks}


def test_claims_are_figures_paths_urls_and_code_names():
    text = "## 10. Pool\n11. See https://a.example/b, src/pool.py:77 and `maxSize`: 3 ways, 9 ms, and/or Node.js.\n"
    found = [(claim.kind, claim.text) for claim in claims_in(text + "```\nan_example = 500\n```")]
    assert found == [
        ("url", "https://a.example/b"),
        ("path", "src/pool.py"),
        ("figure", "77"),
        ("name", "maxSize"),
        ("figure", "9 ms"),
    ]


def test_only_what_it_had_not_seen_by_then_is_marked(stage):
    child = child_of(stage).use("Grep", "src/pool.py: size = 1200, wait = 145", pattern="size").answer(ANSWER)
    child.hear("So it is 45 seconds?")
    assert marks(stage) == {"45 seconds": None}


def test_proposals_and_its_own_changes_are_not_marked(stage):
    child = child_of(stage).use("Write", file_path="new.py", content="def drain_pool(): ...")
    child.answer("I wrote drain_pool in new.py. You could add fill_pool.\n## Next steps\nWrite docs/pool.md.")
    assert marks(stage) == {}


def test_a_claim_is_as_good_as_the_childs_source(stage):
    lead = stage.main.spawn("lead", "Lead", "Find out.")
    child = lead.spawn("worker", "Child", "Look.", background=True).use("Grep", "src/pool.py: 1200", pattern="x")
    stage.main.collect(lead.collect(child.answer(ANSWER)).answer(ANSWER)).answer(ANSWER)
    assert marks(stage, "Lead") == {"45 seconds": "Child"}
    assert marks(stage, "main") == {"45 seconds": "Lead"}


def test_nothing_is_marked_without_a_transcript(stage):
    stage.main.collect(child_of(stage).answer(ANSWER)).answer(ANSWER)
    drop_files(stage)
    assert marks(stage) == marks(stage, "main") == {}
    assert "no-evidence" not in stage.findings()


def test_the_result_sums_up_its_marks_and_underlines_them(stage):
    child_of(stage).use("Read", [{"type": "image"}], file_path="src/pool.py").answer(ANSWER)
    session = stage.read()
    blocks = list(marked_result(session, named(session, "Child"), read_body))
    assert as_text(blocks).startswith("△ 2 not seen in its input: 1,200 · 45 seconds\n  Could not be searched: images")
    lines = lay_out(lambda _: blocks, 80, console_of(DARK), DARK.code)
    assert [part.text for each in lines for part in each if part.style and part.style.underline] == [
        "1,200",
        "45 seconds",
    ]


def test_a_result_offers_marks_then_claims_then_lines_and_each_can_be_traced(stage):
    child = child_of(stage).use("Grep", "src/pool.py: 1200", pattern="size").answer(ANSWER)
    session = stage.read()
    report = TraceReport(None, None)

    def page(phrase):
        request = PageRequest(
            frame_of(None, Catalog(), DepthLimit(None, "")),
            session,
            OpenReport(name="trace", root=child.id, phrase=phrase),
            lambda: True,
        )
        return report.page(request)

    phrases = [item.phrase for item in page("").upper.items]
    assert phrases == ["45 seconds", "src/pool.py", "1,200", "45 seconds", "Nothing else stood out"]
    assert all(page(phrase).upper.items for phrase in phrases)
    traced = page("1,200")
    (origin,) = traced.upper.items
    assert session.agents[child.id].work.trail.step_at(origin.place.step) == 1
    assert origin.children()[0].place.tab == "result"
    assert as_text(traced.detail(origin).page(80)) == "src/pool.py: 1200"


@pytest.mark.parametrize(
    ("kind", "prompt", "answer", "fires"),
    [
        ("worker", "Look.", ANSWER, True),
        ("worker", "Is src/pool.py sound?", ANSWER, False),
        ("worker", "Look.", "1. There are 2 ways, such as notes.md.", False),
        ("fork", "Look.", ANSWER, False),
    ],
)
def test_no_evidence(stage, kind, prompt, answer, fires):
    stage.main.collect(child_of(stage, kind, prompt).hand_back(answer)).answer("It takes 77 seconds.")
    assert ("no-evidence" in stage.findings()) == fires


def test_an_export_quotes_the_answer_only_with_content(stage):
    stage.main.collect(child_of(stage).answer(ANSWER))
    stage.script.play()
    bare, full = (stage.run("export", "--format", "markdown", *more).stdout for more in ((), ("--content",)))
    assert "made no call" in bare
    assert "pool.py" not in bare
    assert "its input: src/pool.py" in full


def test_a_search_that_found_nothing_and_a_decimals_tail_are_no_source(stage):
    child = stage.main.spawn("worker", "Look", "Look.").use("Grep", "No matches found", pattern="secret_handler")
    child.use("Bash", "took 30.987654", command="make").answer("`secret_handler` takes 987654 seconds.")
    session = stage.read()
    assert len(checked(session, named(session, "Look"), read_body).marks) == 2
