import subprocess
import sys

import pytest

from agenttop.claude.definitions.settings import depth_limit
from agenttop.model.types import DEPTH_VARIABLE, FORCE_VARIABLE, MODEL_VARIABLE, DepthLimit


def load(stage, text):
    stage.write(".claude/agents/file.md", text)
    catalog = stage.catalog()
    return catalog.skipped[0] if catalog.skipped else catalog.types[0]


def block(lines):
    return f"---\nname: a\ndescription: Works.\n{lines}\n---\nBody.\n"


@pytest.mark.parametrize(
    ("lines", "tools", "can_spawn", "declared"),
    [
        ("", None, True, None),
        ("tools:", None, True, None),
        ("tools: *", None, True, None),
        ("tools: []", (), False, None),
        ("tools: Read Grep", ("Read", "Grep"), False, None),
        ("tools: Agent(b, c), Bash(git log:*)", ("Agent(b, c)", "Bash(git log:*)"), True, ("b", "c")),
        ("tools: Task(b), Agent(c)", ("Task(b)", "Agent(c)"), True, ("b", "c")),
        ("tools: Agent(b), Agent", ("Agent(b)", "Agent"), True, None),
        ("tools:\n\t- Read\n\t- Agent", ("Read", "Agent"), True, None),
        ("tools: Read\ntools: Grep", ("Grep",), False, None),
        ("tools: Read\nmemory: project\ndisallowedTools: Edit", ("Read", "Write"), False, None),
        ("tools: Bash\ndisallowedTools: Bash(rm *)", (), False, None),
        ("disallowedTools: Agent(b)", None, False, None),
        ("tools: Agent(b), Read\ndisallowedTools: Task", ("Read",), False, None),
    ],
)
def test_tools(stage, lines, tools, can_spawn, declared):
    found = load(stage, block(lines))
    assert (found.tools, found.can_spawn, found.declared) == (tools, can_spawn, declared)


@pytest.mark.parametrize(
    ("text", "name", "description"),
    [
        ("\ufeff---\r\nname: a\r\ndescription: Für größere.\r\n---\r\n", "a", "Für größere."),
        ("---\nname: 審查員\ndescription: Use when: it's [late]\n---", "審查員", "Use when: it's [late]"),
        ("---  \n\nname: no\ndescription: 2026-01-01\n---\n", "no", "2026-01-01"),
        ("---\nname: a\ndescription: Cut --- here\n---\n", "a", "Cut"),
        ("---\nname: a\ndescription: Pasted\x1a.\n---\n", "a", "Pasted\ufffd."),
        ("---\nname: a\ndescription: >\n  Two\n  lines.\n---\n---\n", "a", "Two lines."),
    ],
)
def test_files_as_people_save_them(stage, text, name, description):
    found = load(stage, text)
    assert (found.name, found.description) == (name, description)


@pytest.mark.parametrize(
    ("text", "cause", "line"),
    [
        ("\n" + block(""), "line 1", 1),
        (block("tools:\xa0Read"), "non-breaking space", 4),
        ("-" + block(""), "more than three dashes", 1),
        ("---\nname: a\ndescription: b\n", "never closes", 1),
        ("---\nname: a\n---\n", "no description", 1),
        ("---\n\ndescription: b\nname: 42\n---\n", "not text", 4),
        ("---\nname: team:a\ndescription: b\n---\n", "colon", 2),
        ("---\nname: -a\ndescription: b\n---\n", "starts with a dash", 2),
        ("---\nName: a\ndescription: b\n---\n", "`Name`", 2),
        (block("<example>\nuser: hi"), "not valid YAML", 4),
        (block("").encode("utf-16"), "UTF-16", 1),
        (block("").replace("\n", "\r"), "carriage return", 1),
    ],
)
def test_a_skipped_file_names_the_cause(stage, text, cause, line):
    skipped = load(stage, text)
    assert cause in skipped.reason
    assert (skipped.line, skipped.meant_as_agent) == (line, True)


def test_precedence(stage):
    inner = stage.project / "packages" / "web"
    for root in (stage.home / "managed", inner, stage.project, stage.home):
        stage.define("everywhere", root)
    stage.define("near", inner, file="sub/other-file-name")
    stage.define("near", stage.project)
    stage.define("Explore", stage.home)
    catalog = stage.world(folder=inner).definitions().load()
    assert catalog.find("everywhere").scope == "managed"
    assert catalog.find("near").path.endswith("other-file-name.md")
    assert catalog.find("explore").scope == "user"
    assert [each.scope for each in catalog.shadowed] == ["project", "project", "project", "user", "built-in"]


def test_of_two_files_with_one_name_the_later_path_wins(stage):
    for file in ("a", "z", "m/z"):
        stage.define("twin", file=file)
    assert stage.catalog().find("twin").path == str(stage.project / ".claude/agents/z.md")


def test_enabled_plugins_load_from_a_moved_config_folder(stage):
    installed = {
        f"{name}@shop": [{"installPath": f"/gone/.claude/plugins/cache/{name}"}] for name in ("kit", "off", "own")
    }
    stage.write("plugins/installed_plugins.json", {"plugins": installed}, stage.config)
    stage.write("settings.json", {"enabledPlugins": dict.fromkeys(installed, True)}, stage.config)
    stage.write(".claude/settings.local.json", {"enabledPlugins": {"off@shop": False}})
    for name in ("kit/agents/review/bare.md", "off/agents/a.md", "own/agents/unlisted.md", "own/extra/b.md"):
        stage.write(f"plugins/cache/{name}", "No front matter.", stage.config)
    stage.write("plugins/cache/own/.claude-plugin/plugin.json", {"name": "x", "agents": ["./extra/b.md"]}, stage.config)
    assert [each.name for each in stage.catalog().types if each.scope == "plugin"] == ["kit:review:bare", "x:b"]


@pytest.mark.parametrize(
    ("version", "depth"), [("2.0.55", 1), ("2.1.172", None), ("2.1.200", 5), ("2.1.218", 1), ("2.1.219", 3), (None, 3)]
)
def test_the_depth_limit_of_each_release(stage, version, depth):
    assert depth_limit(stage.catalog().settings, version) == DepthLimit(depth, "default")


def test_a_limit_from_settings_names_its_file_and_one_from_the_shell_is_inferred(stage):
    assert depth_limit(stage.catalog().settings, deepest=4) == DepthLimit(None, "raised above 3")
    stage.write(".claude/settings.json", {"env": {DEPTH_VARIABLE: "5"}})
    assert depth_limit(stage.catalog().settings) == DepthLimit(5, "settings.json")


def types(stage):
    return {each["name"]: each for each in stage.json("types")["types"] if each["path"]}


def test_names_that_do_not_load(stage):
    for number, name in enumerate(["team:a", "-a", "a" * 257, "a" * 256, "a-"]):
        stage.define(name, file=f"file-{number}")
    assert set(types(stage)) == {"a" * 256, "a-"}


@pytest.mark.parametrize(
    ("tools", "denied", "listed"),
    [
        ("Read, Bash", "Bash(git push *)", ["Read", "Bash"]),
        ("[Read, Bash]", '["Bash(rm*)"]', ["Read", "Bash"]),
        ("Read, Bash(git log *)", "Bash", ["Read", "Bash(git log *)"]),
        ("Read, Bash", "Bash", ["Read"]),
    ],
)
def test_a_denial_takes_the_whole_tool_though_claude_code_may_still_list_it(stage, tools, denied, listed):
    stage.define("a", tools=tools, disallowedTools=denied)
    assert (types(stage)["a"]["usable_tools"], types(stage)["a"]["tools"]) == (["Read"], listed)


@pytest.mark.parametrize(
    ("start", "read"),
    [
        ("shop", {"shop-shared", "shop-local"}),
        ("shop/pkg/web", {"web-shared", "web-local", "shop-local"}),
        ("fix", {"fix-shared", "fix-local", "shop-local"}),
        ("fix/lib", {"lib-shared", "lib-local", "shop-local"}),
        ("shop/module", {"module-shared", "module-local"}),
        ("plain/inner", {"inner-shared", "inner-local"}),
    ],
)
def test_which_settings_are_read_from_where(stage, start, read):
    stage.write(".git/worktrees/fix/commondir", "../..\n")
    stage.write("fix/.git", "gitdir: ../shop/.git/worktrees/fix\n", stage.home)
    stage.write("module/.git", "gitdir: ../.git/modules/module\n")
    files = {"managed/managed-settings.d/10-a.json": "drop-in", "managed/managed-settings.d/a.json.bak": "backup"}
    for folder in ("shop", "shop/pkg", "shop/pkg/web", "shop/module", "fix", "fix/lib", "plain", "plain/inner"):
        name = folder.rpartition("/")[2]
        files[f"{folder}/.claude/settings.json"] = f"{name}-shared"
        files[f"{folder}/.claude/settings.local.json"] = f"{name}-local"
    for file, name in files.items():
        stage.write(file, {"permissions": {"deny": [f"Agent({name})"]}}, stage.home)
        stage.define(name, stage.home)
    stage.project = stage.home / start
    assert {name for name, each in types(stage).items() if each["denied_by"]} == {*read, "drop-in"}


def test_which_settings_win(stage):
    stage.define("a", stage.home)
    stage.project /= "pkg"
    files = [
        "shop/pkg/.claude/settings.json",
        "shop/pkg/.claude/settings.local.json",
        "shop/.claude/settings.local.json",
    ]
    files += ["managed/managed-settings.json", "managed/managed-settings.d/1.json", "managed/managed-settings.d/2.json"]
    for depth, file in enumerate(files, 4):
        stage.write(file, {"env": {DEPTH_VARIABLE: str(depth)}}, stage.home)
        assert stage.json("plan", "a")["limit"]["depth"] == depth


@pytest.mark.parametrize("value", [True, "true", "false", 1, ["1.0"]])
def test_only_true_enables_a_plugin(stage, value):
    installed = {"kit@shop": [{"installPath": "/gone/plugins/cache/kit"}]}
    stage.write("plugins/installed_plugins.json", {"plugins": installed}, stage.config)
    stage.write("plugins/cache/kit/agents/a.md", "Work.", stage.config)
    stage.write(".claude/settings.json", {"enabledPlugins": {"kit@shop": value}})
    assert ("kit:a" in types(stage)) == (value is True)


@pytest.mark.parametrize(
    ("variable", "force", "defined", "ran", "blamed"),
    [
        ("haiku", "1", "opus", "claude-haiku-4-5", None),
        ("haiku", "true", "opus", "claude-opus-5-6", MODEL_VARIABLE),
        (None, "1", "opus", "claude-sonnet-5-6", None),
        ("haiku", "0", "opus", "claude-haiku-4-5", "its definition"),
        ("haiku", None, "opus", "claude-opus-5-6", None),
        ("haiku", None, "inherit", "claude-opus-5-6", None),
        ("haiku", None, "", "claude-haiku-4-5", None),
        ("haiku", None, "", "claude-opus-5-6", MODEL_VARIABLE),
    ],
)
def test_the_model_that_an_agent_should_run_on(stage, variable, force, defined, ran, blamed):
    stage.write(".claude/settings.json", {"env": {MODEL_VARIABLE: variable, FORCE_VARIABLE: force}})
    stage.define("worker", model=defined)
    stage.main.spawn("worker", "job", "Do it.", model=ran).answer("Done.")
    stage.script.play()
    messages = [each["message"] for each in stage.json("tree")["findings"] if each["rule"] == "model-mismatch"]
    assert [f"but {blamed}" in message for message in messages] == [True] * bool(blamed)


def test_yaml_is_imported_only_for_a_definition(stage):
    def imports_yaml():
        command = [sys.executable, "-X", "importtime", "-m", "agenttop", "tree", "--project", str(stage.project)]
        imports = subprocess.run(command, capture_output=True, encoding="utf-8", check=True).stderr
        return " yaml\n" in imports or " frontmatter\n" in imports

    stage.script.play()
    assert not imports_yaml()
    stage.define("a")
    assert imports_yaml()
