import pytest
from helpers import drop_files, named

from agenttop.features.trace.claims import claims_in
from agenttop.features.trace.unseen import checked
from agenttop.live.frame import frame_of
from agenttop.model.types import Catalog, DepthLimit
from agenttop.sessions.bodies import read_body
from agenttop.tui.reports.table import PageRequest
from agenttop.tui.reports.trace import TraceReport
from agenttop.widgets.pages.blocks import as_text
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


def test_the_command_lists_each_agents_marks_and_what_it_could_not_search(stage):
    child = child_of(stage).use("Read", [{"type": "image"}], file_path="src/pool.py").answer(ANSWER)
    stage.main.collect(child).answer("It waits 45 seconds.")
    stage.script.play()
    assert stage.json("trace", "--unseen")["claims"] == [
        {"agent": "main", "kind": "figure", "text": "45 seconds", "child": child.id},
        {"agent": child.id, "kind": "figure", "text": "1,200", "child": None},
        {"agent": child.id, "kind": "figure", "text": "45 seconds", "child": None},
    ]
    printed = stage.run("trace", "--unseen", stage.read().id).stdout
    assert printed.startswith("3 claims with no source · 2 results checked")
    assert "Child" in printed
    assert "Could not be searched: images" in printed


def test_the_command_names_the_results_that_it_could_not_check(stage):
    child = child_of(stage).answer(ANSWER)
    stage.main.collect(child).answer("Done.")
    drop_files(stage)
    stage.script.play()
    assert len(stage.json("trace", "--unseen")["not_checked"]) == 1
    assert "Not checked" in stage.run("trace", "--unseen").stdout


@pytest.mark.parametrize(
    "answer",
    [
        "# Migration plan\n## Files\nThe pool goes in `src/drain.py`, with 4096 slots.",
        "1. Add `drain_pool` to src/drain.py, with a limit of 4096.",
        "You could split it:\n\n- src/drain.py for 4096 slots\n- https://pool.example/docs",
        "Each call takes ~350 ms, or 400-900 ms, for a total of 8,812 rows.",
        "Branches are named `pool/<old_name>`.",
        "117. It works.\n118. It is quick.\n## 119. End",
    ],
)
def test_plans_examples_estimates_and_counters_are_not_marked(stage, answer):
    child_of(stage).use("Bash", "ok", command="make").answer(answer)
    assert marks(stage) == {}


def test_a_finding_beside_a_proposal_is_marked(stage):
    answer = "You could add fill_pool. The limit is in src/drain.py.\n\nIdeas to add:\n- a_b.py\n\nIt logs to x/y.log."
    child_of(stage).use("Bash", "ok", command="make").answer(answer)
    assert list(marks(stage)) == ["src/drain.py", "x/y.log"]


@pytest.mark.parametrize(
    ("answer", "is_marked"),
    [
        ("The retry waits 45 seconds.", False),
        ("The suite has 45 tests.", True),
        ("The pool has 120 slots.", True),
        ("The pool has 347 slots.", True),
        ("It is at pool.py:120, and in lines 130-140.", False),
        ("It is at line 950.", True),
        ("The file has 200 lines.", False),
        ("The file has 150 lines.", True),
    ],
)
def test_a_figure_needs_more_than_its_digits(stage, answer, is_marked):
    lines = ["RETRY_WAIT = 45", "commit = a1f347c9", *["pass"] * 198]
    numbered = "\n".join(f"{number}\t{text}" for number, text in enumerate(lines, 1))
    child_of(stage).use("Read", numbered, file_path="pool.py").answer(answer)
    assert bool(marks(stage)) == is_marked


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

    phrases = [item.phrase for item in page("").upper.items if item.phrase]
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


@pytest.mark.parametrize(("heading", "marked"), [("Line", {}), ("Line range", {}), ("Weight", {"214": None})])
def test_a_tables_heading_says_whether_its_figures_are_line_numbers(stage, heading, marked):
    child = child_of(stage).use("Read", "214\tdef drain():\n215\t    pass", file_path="pool.py")
    child.answer(f"| Step | {heading} |\n|---|--:|\n| drain | 214 |\n\n| Step | Jobs |\n|---|---|\n| drain | 215 |")
    assert marks(stage) == {**marked, "215": None}


@pytest.mark.parametrize("template", ["<id>/notes.md", "${name}/a/b", "[slug]/page.tsx", "logs/*/out.log", "<n>-a.md"])
def test_the_end_of_a_template_is_no_path(template):
    claims = claims_in(f"It keeps `{template}` beside **/srv/pool/main.py**.")
    assert [claim.text for claim in claims] == ["/srv/pool/main.py"]
