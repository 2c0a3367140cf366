import pytest

from agenttop.model.finding import LINT_RULES
from agenttop.model.types import DEPTH_VARIABLE

LEAF = {"tools": "Read"}
CHAIN = {"a": {"tools": "Agent(b)"}, "b": {"tools": "Agent(c)"}, "c": LEAF}
LONG_CHAIN = {**CHAIN, "c": {"tools": "Agent(d)"}, "d": LEAF}
SETTINGS = ".claude/settings.json"

# Each rule with a project that fires it and one that must not. A name with a dot is a file, any other a definition.
CASES = {
    "not-loaded": (
        {".claude/agents/a.md": "---\nname: a\n---\n"},
        {".claude/agents/README.md": "# Ours\n\n```\n---\nname: x\n---\n```", ".claude/agents/ideas.md": "Some notes."},
    ),
    "unknown-child": ({"a": {"tools": "Agent(ghost)"}}, {"a": {"tools": "Agent(General Purpose, explore)"}}),
    "duplicate-name": ({"a": {}, "b": {"name": "a"}}, {"a": {}, "b": {}}),
    "no-tools": ({"a": {"tools": "read, grep"}}, {"a": {"tools": "read, Grep"}, "b": {"tools": "[]"}}),
    "unknown-tool": ({"a": {"tools": "Read, Websearch"}}, {"a": {"tools": "Read, MultiEdit, CronUpdate, git"}}),
    "deny-removes-tool": (
        {"a": {"disallowedTools": "Bash(git push *), Bash(rm *)"}},
        {"a": {"disallowedTools": "Bash"}, "b": {"tools": "Read", "disallowedTools": "Bash(rm *)"}},
    ),
    "invalid-value": ({"a": {"effort": "extreme"}}, {"a": {"effort": "High", "maxTurns": '"20"'}, "b": {"effort": 50}}),
    "cycle": ({**CHAIN, "c": {"tools": "Agent(a)"}}, {**CHAIN, "a": {"tools": "Agent(b, c)"}}),
    "too-deep": (LONG_CHAIN, {**LONG_CHAIN, SETTINGS: {"env": {DEPTH_VARIABLE: "4"}}}),
    "unknown-model": ({"a": {"model": "sonet"}}, {"a": {"model": "claude-haiku-4-5"}, "b": {"model": "Opus[1m]"}}),
    "model-not-available": (
        {"a": {"model": "opus"}, SETTINGS: {"availableModels": ["sonnet"]}},
        {"a": {"model": "claude-sonnet-5-6"}, "b": {"model": "inherit"}, SETTINGS: {"availableModels": ["sonnet"]}},
    ),
    "unknown-key": ({"a": {"allowed-tools": "Read"}}, {"a": {"maxTurns": 3, "color": "red"}}),
    "deny-removes-spawning": ({"a": {"disallowedTools": "Agent(Plan)"}}, {"a": {"disallowedTools": "Agent"}}),
    "cut-short": ({"a": {"description": "Reads --- fast", "tools": "Read"}}, {"a": {"description": "Reads -- fast"}}),
    "no-claude-md": (CHAIN, {**CHAIN, "CLAUDE.md": "# Shop"}),
    "root-allowlist": (CHAIN, {**CHAIN, "a": {"tools": "Agent(b, c)"}}),
    "allowlist-not-enforced": (CHAIN, {"a": {"tools": "Agent(c)"}, "c": LEAF, SETTINGS: {"agent": "a"}}),
    "shadowed": ({"Explore": {}}, {"explorer": {}}),
    "costlier-child": (
        {"a": {"tools": "Agent(b)", "model": "haiku"}, "b": {"model": "opus"}},
        {"a": {"tools": "Agent(b, c)", "model": "opus"}, "b": {"model": "haiku"}, "c": {}},
    ),
}


def findings(stage, project, rule, *options):
    for name, content in project.items():
        if "." in name:
            stage.write(name, content)
        else:
            stage.define(**{"name": name, "file": name, **content})
    return [finding for finding in stage.json("lint", *options)["findings"] if finding["rule"] == rule]


@pytest.mark.parametrize("rule", LINT_RULES)
def test_fires_once(stage, rule):
    (finding,) = findings(stage, CASES[rule][0], rule)
    assert finding["severity"] == LINT_RULES[rule].severity
    assert all(finding[field] for field in ("message", "fix", "path", "line"))


@pytest.mark.parametrize("rule", LINT_RULES)
def test_stays_silent(stage, rule):
    assert findings(stage, CASES[rule][1], rule) == []


def test_a_finding_has_the_line_and_the_likely_word(stage):
    (key,) = findings(stage, {"a": {"model": "haiku", "allowedTools": "Read"}}, "unknown-key")
    (child,) = findings(stage, {"b": {"tools": "Agent(searchr)"}, "searcher": {}}, "unknown-child")
    assert (key["type"], key["line"], key["fix"]) == ("a", 5, "Did you mean `tools`?")
    assert (child["line"], child["fix"]) == (4, "Did you mean searcher?")


def test_too_deep_names_the_variable(stage):
    (finding,) = findings(stage, LONG_CHAIN, "too-deep")
    assert "c cannot spawn" in finding["message"]
    assert f'"{DEPTH_VARIABLE}": "4"' in finding["fix"]


def test_the_root_allowlist_is_an_error_for_the_main_agent(stage):
    (finding,) = findings(stage, {**CHAIN, SETTINGS: {"agent": "a"}}, "root-allowlist")
    assert finding["severity"] == "error"
    assert stage.run("lint").exit_code == 1


def test_settings_that_deny_a_declared_child_or_cannot_be_read(stage):
    assert findings(stage, {**CHAIN, SETTINGS: {"permissions": {"deny": ["Agent(c)"]}}}, "deny-removes-spawning")
    (finding,) = findings(stage, {SETTINGS: "{,}"}, "not-loaded")
    assert finding["path"].endswith("settings.json")


def test_warnings_fail_only_under_strict_and_rules_can_be_turned_off(stage):
    stage.define("a", model="sonet")
    assert [stage.run("lint", *options).exit_code for options in ((), ("--strict",))] == [0, 1]
    assert stage.run("lint", "--strict", "--ignore", "unknown-model").exit_code == 0
    assert stage.run("lint", "--ignore", "no-such-rule").exit_code == 2
    stage.configure('ignore = ["unknown-model"]')
    assert stage.run("lint", "--strict").exit_code == 0


def test_repeats_are_said_once(stage):
    for number in range(30):
        stage.define(f"a{number}", allowedTools="Read")
    output = stage.run("lint").stdout
    assert (output.count("unknown-key"), "26 more" in output) == (1, True)


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({"tools": "read, web_fetch"}, ("no-tools", "Did you mean Read, WebFetch?")),
        ({"tools": "Raed"}, ("no-tools", "Read")),
        ({"tools": "MultiEdit"}, ("no-tools", "Edit")),
        ({"tools": "git, docker"}, ("no-tools", "Name a tool")),
        ({"tools": "Read, bash(git *)"}, ("unknown-tool", "Bash")),
        ({"tools": "Read, mcp_github_search"}, ("unknown-tool", "mcp__")),
        ({"disallowedTools": "write"}, ("unknown-tool", "Write")),
        ({"tools": "mcp__git-hub__search, mcp__db__*"}, None),
        ({"tools": "Teleport"}, None),
        ({"tools": "Bash(git log:*)"}, None),
        ({"tools": "Bash", "disallowedTools": "Bash"}, None),
        ({"maxTurns": 0}, ("invalid-value", "above 0")),
        ({"maxTurns": -3}, ("invalid-value", "above 0")),
        ({"maxTurns": 12.5}, ("invalid-value", "whole")),
        ({"maxTurns": "many"}, ("invalid-value", "whole")),
        ({"effort": "[high]"}, ("invalid-value", "xhigh")),
        ({"experimental": "\n  cacheTtl: 60m"}, ("invalid-value", "5m or 1h")),
        ({"experimental": "\n  cacheTtl: 1H"}, ("invalid-value", "5m or 1h")),
        ({"experimental": "\n  cacheTtl: 1h", "maxTurns": 100, "effort": "xhigh"}, None),
        ({"cacheTtl": "1h"}, ("unknown-key", "under `experimental:`")),
        ({"experimental.cacheTtl": "1h"}, ("unknown-key", "under `experimental:`")),
    ],
)
def test_tool_names_and_values(stage, fields, expected):
    stage.define("a", **fields)
    found = stage.json("lint")["findings"]
    assert [(each["rule"], each["line"]) for each in found] == ([(expected[0], 4)] if expected else [])
    assert not expected or expected[1] in found[0]["fix"]


def test_no_child_is_costlier_under_a_forced_model(stage):
    forced = {SETTINGS: {"env": {"CLAUDE_CODE_SUBAGENT_MODEL_FORCE": "1"}}}
    assert findings(stage, CASES["costlier-child"][0] | forced, "costlier-child") == []
