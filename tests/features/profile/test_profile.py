"""What the ledger's jobs do not have: odd bills, compactions, settings, patches and many sessions."""

import shutil
import subprocess

import pytest
from helpers import DAY, START, git_apply, respond

from agenttop.demo.actor import HAIKU, OPUS
from agenttop.demo.story import write_demo


def billed(actor, read=0, written=0, output=100, **more):
    respond(actor, cache_read_input_tokens=read, cache_creation_input_tokens=written, output_tokens=output, **more)


def profile(stage, *words):
    stage.script.play()
    found = stage.json("profile", *words)
    assert all(item["cost_usd"] > 0 for item in found["items"])
    assert sum(item["cost_usd"] for item in found["items"]) == pytest.approx(found["priced_cost_usd"], abs=1e-6)
    return found


def by_cause(found):
    causes = {}
    for item in found["items"]:
        causes[item["cause"]] = causes.get(item["cause"], 0) + item["cost_usd"]
    return causes


@pytest.fixture
def demo(stage):
    stage.script.pending.clear()
    shutil.rmtree(stage.project)
    write_demo(stage.home, START).play()
    (stage.project / ".git").mkdir()
    return stage


def advised(stage):
    return [change for saving in stage.json("profile")["savings"] for change in saving["changes"]]


def test_growth_that_nothing_explains_is_other(stage):
    billed(stage.main, written=10_000)
    stage.main.hear("Go on.")
    billed(stage.main, read=10_000, written=50_100)
    causes = by_cause(profile(stage))
    assert causes["other"] == pytest.approx(50_000 * 2.5e-6, rel=0.01)
    assert causes["prompt"] < 0.001


@pytest.mark.parametrize(
    ("wait", "written", "model", "why"),
    [
        (400, 20_200, None, "expired"),
        (5, 20_200, OPUS, "model"),
        (5, 15_000, None, "rewritten"),
        (5, 20_200, None, "unknown"),
    ],
)
def test_a_miss_has_its_reason(stage, wait, written, model, why):
    billed(stage.main, written=20_000)
    stage.main.wait(wait).hear("Go on.")
    billed(stage.main, written=written, **({"model": model} if model else {}))
    found = profile(stage)
    (miss,) = found["misses"]
    assert (miss["why"], miss["waited_for"]) == (why, None)
    assert miss["cost_usd"] == pytest.approx(by_cause(found)["cache-miss"])


def test_a_background_parent_waited_for_its_spawn(stage):
    lead = stage.main.spawn("lead", "Lead", "Lead.")
    slow = lead.spawn("worker", "Slow", "Test.", HAIKU, background=True)
    lead.answer("Started.")
    lead.collect(slow.use("Bash", seconds=400, command="make").answer("Passed.")).answer("Done.")
    (miss,) = (miss for miss in profile(stage)["misses"] if miss["type"] == "lead")
    assert (miss["why"], miss["waited_for"]) == ("expired", slow.call_id)


def test_each_wait_is_put_down_to_the_child_that_filled_it(stage):
    lead = stage.main.spawn("lead", "Lead", "Lead.")
    slow = []
    for number in range(3):
        quick = lead.spawn("worker", "Quick", "Look.", HAIKU, background=True).answer("Seen.")
        slow.append(lead.spawn("worker", f"Slow {number}", "Test.", HAIKU, background=True))
        lead.collect(quick).answer("Started.")
        lead.collect(slow[-1].use("Bash", seconds=400, command="make").answer("Passed."))
    lead.answer("Done.")
    found = profile(stage)
    assert [miss["waited_for"] for miss in found["misses"] if miss["type"] == "lead"] == [each.call_id for each in slow]
    labels = [item["label"] for item in found["items"] if (item["type"], item["cause"]) == ("lead", "cache-miss")]
    assert [label.partition(" for ")[2] for label in labels if " for " in label] == ['"Slow 0"', '"Slow 1"', '"Slow 2"']


def test_a_result_is_not_read_again_after_a_compaction(stage):
    def cost_of_the_read(turns):
        for _ in range(turns):
            stage.main.hear("Go on.")
            billed(stage.main, read=11_000, written=500)
        return by_cause(profile(stage))["tool"]

    stage.main.use("Read", "word " * 20_000, file_path="a.py").answer("Read.")
    stage.main.row("system", subtype="compact_boundary")
    assert cost_of_the_read(1) == cost_of_the_read(5)


def test_no_counts_and_no_price_are_said_and_not_guessed(stage):
    respond(stage.main)
    stage.main.hear("Go on.")
    billed(stage.main, written=9000, model="acme-1")
    found = profile(stage)
    assert (found["cost_usd"], found["items"]) == (None, [])
    assert "No price is known for acme-1" in stage.run("profile").stdout


def test_since_counts_only_later_requests_and_many_sessions_go_by_type(stage):
    stage.main.collect(stage.main.spawn("worker", "Early", "Work.").answer("Done.")).answer("Done.")
    stage.main.wait(2 * DAY).hear("Again.")
    stage.main.collect(stage.main.spawn("helper", "Late", "Work.").answer("Done.")).answer("Done.")
    late = profile(stage, "--since", "2026-12-16")
    assert {(item["agent"], item["type"]) for item in late["items"]} == {(None, "main"), (None, "helper")}
    assert late["cost_usd"] == pytest.approx(stage.json("usage", "--since", "2026-12-16")["total"]["cost_usd"])
    assert profile(stage, "--all")["cost_usd"] == pytest.approx(stage.json("usage")["total"]["cost_usd"])


def test_a_stored_profile_is_the_same_and_gives_way_to_news(demo):
    first = demo.json("profile")
    assert demo.json("profile") == first
    assert "incident-lead.cacheTtl=1h" in advised(demo)
    demo.write(".claude/settings.json", {"env": {"FORCE_PROMPT_CACHING_5M": "1"}})
    assert not [change for change in advised(demo) if "cacheTtl" in change]


def test_a_setting_comes_before_a_definition(demo):
    demo.write(".claude/settings.json", {"subagentPromptCacheTtl": "5m"})
    assert [change for change in advised(demo) if "cacheTtl" in change] == ["*.cacheTtl=1h"]
    found = demo.json("profile", "--what-if", "incident-lead.cacheTtl=1h")
    assert found["what_if"]["cost_usd"] == pytest.approx(found["cost_usd"], abs=1e-6)
    assert "subagentPromptCacheTtl" in found["what_if"]["notes"][0]


def test_a_tool_that_another_run_used_stays(demo):
    (before,) = (change for change in advised(demo) if change.startswith("investigator.tools"))
    script, main = demo.session("Earlier.", START - DAY, seed=9)
    main.spawn("investigator", "Look", "Look.").use("Write", file_path="a.md").answer("Done.")
    script.play()
    assert "Write" not in before
    assert all("Write" in change for change in advised(demo) if change.startswith("investigator.tools"))


@pytest.mark.parametrize(
    "save",
    [lambda text: text, lambda text: "\ufeff" + text.replace("\n", "\r\n"), str.rstrip],
    ids=["plain", "windows", "no-last-newline"],
)
def test_the_patch_applies_and_leaves_nothing_to_advise(demo, save):
    for path in (demo.project / ".claude/agents").glob("*.md"):
        path.write_bytes(save(path.read_text()).encode())
    shutil.rmtree(demo.project / ".git")
    git_apply(demo.project, demo.run("profile", "--patch").stdout_bytes)
    catalog = demo.catalog()
    assert catalog.find("incident-lead").options == {"experimental.cacheTtl": "1h"}
    assert catalog.find("investigator").declared == ("log-searcher", "code-reader")
    assert not [saving for saving in demo.json("profile")["savings"] if saving["same_work"]]


def test_a_patch_replaces_a_list_and_keeps_other_options(demo):
    head = "name: investigator\ndescription: Looks.\ntools:\n  - Read\n  - Write\n\n# Why\nexperimental: {a: true}\n"
    demo.write(".claude/agents/investigator.md", f"---\n{head}---\nLook.\n")
    changes = ("--what-if", "investigator.tools=Read", "--what-if", "investigator.cacheTtl=1h")
    lines = demo.run("profile", "--patch", *changes).stdout.partition("@@")[2].split("\n")
    assert [line for line in lines if line.startswith(("+", "-"))] == [
        *("-tools:", "-  - Read", "-  - Write", "+tools: Read"),
        *("-experimental: {a: true}", "+experimental: {cacheTtl: 1h, a: true}"),
    ]


@pytest.mark.parametrize(
    ("change", "code", "message"),
    [
        ("lead=sonnet", 2, "is none of"),
        ("investigator.cacheTtl=2h", 2, "5m or 1h"),
        ("nobody.model=sonnet", 1, "those that did are"),
        ("investigator.model=sonet", 1, "no price is known"),
    ],
)
def test_a_change_that_cannot_be_priced_is_refused(demo, change, code, message):
    result = demo.run("profile", "--what-if", change)
    assert (result.exit_code, message in result.stderr) == (code, True)


def test_folded_stacks_add_up(demo):
    stacks = [line.rpartition(" ") for line in demo.run("profile", "--folded").stdout.splitlines()]
    assert sum(int(count) for _, _, count in stacks) == pytest.approx(demo.json("profile")["cost_usd"] * 1e6, abs=100)
    assert any(stack.startswith("main;Find the checkout fault (incident-lead);cache misses") for stack, _, _ in stacks)


def test_the_finding_agrees_with_the_profile(demo):
    lost = sum(miss["cost_usd"] for miss in demo.json("profile")["misses"] if miss["why"] == "expired")
    assert f"${lost:.2f} in all" in demo.findings()["cache-expired"]["message"]


def test_a_small_expiry_is_no_finding(stage):
    stage.main.spawn("worker", "Slow", "Test.", HAIKU).use("Bash", seconds=400, command="make").answer("Passed.")
    assert profile(stage)["misses"]
    assert "cache-expired" not in stage.findings()


def test_the_export_has_causes_and_savings_and_labels_only_with_content(demo):
    plain, full = (demo.run("export", "--format", "markdown", *more).stdout for more in ((), ("--content",)))
    table = plain.partition("## Cost by cause")[2].partition("## Cost by depth")[0]
    assert "| cache misses |" in table and "`incident-lead.cacheTtl=1h`" in table
    assert "Read " not in table
    assert "| `Read " in full


def test_tools_are_not_judged_by_a_run_at_work_nor_for_a_type_that_other_projects_share(stage):
    shutil.rmtree(stage.project)
    script = write_demo(stage.home, START)
    stage.script.pending.clear()
    script.play(START + 24)
    assert not [change for change in advised(stage) if ".tools" in change]
    script.play()
    assert [change for change in advised(stage) if change.startswith("investigator.tools")]
    stage.write(".claude/agents/.keep", "", stage.home)
    (stage.project / ".claude/agents/investigator.md").rename(stage.config / "agents/investigator.md")
    assert not [change for change in advised(stage) if change.startswith("investigator.tools")]


def test_the_order_of_changes_does_not_matter_and_a_patch_keeps_the_warnings(demo):
    changes = [("--what-if", each) for each in ("*.cacheTtl=5m", "incident-lead.cacheTtl=1h")]
    forecasts = [demo.json("profile", *first, *second)["what_if"] for first, second in (changes, changes[::-1])]
    assert forecasts[0] == forecasts[1]
    assert "so its work would differ" in demo.run("profile", "--patch", "--what-if", "investigator.tools=Read").stderr


def test_outside_any_project_the_advice_is_for_all_of_them(demo):
    demo.project = demo.home / "elsewhere"
    assert "Try · in all projects" in demo.run("profile", "--all").stdout


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("    cacheTtl: 5m # Keep.\n    tries: 3\n", "    cacheTtl: 1h # Keep.\n    tries: 3\n"),
        ("    # cacheTtl: 5m\n    tries: 3\n", "    # cacheTtl: 5m\n    tries: 3\n    cacheTtl: 1h\n"),
    ],
)
def test_a_patch_changes_only_the_lifetime(demo, old, new):
    text = "---\nname: investigator\ndescription: Looks.\nexperimental:\n{}---\nLook.\n"
    demo.write(".claude/agents/investigator.md", text.format(old))
    shutil.rmtree(demo.project / ".git")
    git_apply(demo.project, demo.run("profile", "--patch", "--what-if", "investigator.cacheTtl=1h").stdout_bytes)
    assert (demo.project / ".claude/agents/investigator.md").read_text() == text.format(new)


def test_a_patch_applied_in_a_folder_below_makes_no_stray_file(demo, monkeypatch):
    shutil.rmtree(demo.project / ".git")
    git_apply(demo.project, demo.run("profile", "--patch").stdout_bytes)
    (below := demo.project / "below").mkdir()
    monkeypatch.chdir(below)
    result = demo.run("profile", "--patch", "--what-if", "*.cacheTtl=1h")
    subprocess.run(["git", "apply"], input=result.stdout_bytes, check=True)
    assert f"apply this in {demo.project.resolve()}" in result.stderr
    assert not list(below.iterdir())


def test_a_model_that_no_file_sets_is_tried_too(stage):
    stage.main.collect(stage.main.spawn("general-purpose", "Look", "Look.", OPUS).answer("Done.")).answer("Done.")
    (saving,) = (each for each in profile(stage)["savings"] if "general-purpose.model" in each["changes"][0])
    found = profile(stage, "--what-if", "general-purpose.model=sonnet")
    assert (saving["changes"], saving["path"]) == (["general-purpose.model=sonnet"], None)
    assert saving["saves_usd"] == pytest.approx(found["cost_usd"] - found["what_if"]["cost_usd"], abs=1e-5)
    assert "No definition" not in stage.run("profile").stdout


def test_a_definition_that_is_not_found_is_named(demo):
    (demo.project / ".claude/agents/investigator.md").unlink()
    assert "No definition of investigator was found" in demo.run("profile").stdout


def test_a_type_with_no_price_gets_no_forecast(stage):
    billed(stage.main.spawn("worker", "Work", "Work."), written=9000, model="acme-1")
    stage.script.play()
    assert "no price is known for acme-1" in stage.run("profile", "--what-if", "worker.model=haiku").stderr


def test_sessions_side_by_side_share_no_cache_that_their_bills_do_not_show(stage):
    script, other = stage.session("The same.", START + 200, seed=9)
    for main in (stage.main, other):
        billed(main, written=20_000)
        for _ in range(2):
            main.wait(400).hear("Go on.")
            billed(main, written=20_200)
    script.play()
    later, warm = stage.session("Shows how much can be shared.", START + DAY, seed=8)
    billed(warm, read=15_000)
    later.play()

    def saved(*words):
        found = profile(stage, *words, "--what-if", "main.cacheTtl=1h")
        return found["cost_usd"] - found["what_if"]["cost_usd"]

    assert saved("--all") == pytest.approx(saved(stage.script.session) + saved(script.session), abs=1e-5)


def test_rows_keep_a_lower_bound_and_the_heading_its_time(stage):
    stage.main.collect(stage.main.spawn("worker", "Lost", "Work.").answer("Done.")).answer("Done.")
    billed(stage.main, written=9000, model="acme-1")
    stage.script.play()
    heading, *rows = stage.run("profile", "--since", "2026-01-01").stdout.splitlines()
    assert "since 2026-01-01 00:00" in heading
    assert {row.split()[0]: "≥" in row for row in rows if row.startswith(("main", "worker"))} == {
        "main": True,
        "worker": False,
    }


def test_the_output_of_several_turns_is_one_row(stage):
    for _ in range(3):
        billed(stage.main, output=9000)
        stage.main.hear("Go on.")
    stage.script.play()
    assert stage.run("profile").stdout.count("wrote 27k tokens") == 1


def test_the_patch_puts_a_types_window_in_its_definition(demo):
    patch = demo.run("profile", "--patch", "--what-if", "investigator.autoCompactWindow=150k").stdout
    assert "+autoCompactWindow: 150000\n" in patch


def test_cheaper_models_are_one_last_row_in_print_and_all_there_in_json(demo):
    models = [saving for saving in demo.json("profile")["savings"] if saving["model"]]
    rows = [row for row in demo.run("profile").stdout.splitlines() if row.lstrip().startswith("−$")]
    assert [row for row in rows if "run on" in row] == rows[-1:]
    assert f"and {len(models) - 1} more model" in rows[-1]
