"""Any value in any field. `pytest tests/claude/test_any_value.py --hypothesis-profile long` fuzzes at length."""

import io
import json
import tempfile
from functools import partial
from pathlib import Path

import pytest
import yaml
from helpers import START, Stage, respond
from hypothesis import given
from hypothesis import strategies as st

from agenttop.claude.definitions.settings import depth_limit
from agenttop.cost.prices import Prices
from agenttop.features.findings.diagnose import diagnose
from agenttop.features.planning.lint import lint
from agenttop.features.planning.types_report import mermaid, types_report
from agenttop.features.profile.nesting import nesting_line, nesting_profiler
from agenttop.features.profile.profiler import Profiler
from agenttop.features.tree.json_output import agent_json, session_json
from agenttop.features.tree.report import tree_report
from agenttop.features.tree.timeline import Scale, timeline
from agenttop.features.tree.waterfall import bars
from agenttop.live.frame import frame_of
from agenttop.model.shape import shapes
from agenttop.model.types import KNOWN_KEYS
from agenttop.sessions.bodies import ALL_TEXTS, PROFILE_LOOKUPS, read_body
from agenttop.sessions.repository import SessionRepository
from agenttop.sessions.text_resolver import TextResolver
from agenttop.themes.palettes import TERMINAL

TELLING = [
    "main",
    "Agent",
    "user",
    "assistant",
    "text",
    "tool_use",
    "tool_result",
    "async_launched",
    "aside_question-1",
]
TELLING += [
    "0001-01-01T00:00:00Z",
    "2999-12-31T23:59:59Z",
    "1970-01-01T00:00:01Z",
    "Agent(a, b)",
    "\ud800",
    "\0",
    "\x1b[2J",
]
ANYTHING = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=20) | st.sampled_from(TELLING),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(["type", "text", "id"]), inner),
    max_leaves=4,
)


def places(value):
    """Yield each container in a JSON value, once with each of its keys or indexes."""
    if isinstance(value, dict):
        keys = list(value)
    elif isinstance(value, list):
        keys = range(len(value))
    else:
        return
    for key in keys:
        yield value, key
        yield from places(value[key])


def printed(lines):
    console = TERMINAL.console(file=io.StringIO(), width=100, color_system=None)
    for line in lines:
        console.print(line)
    return console.file.getvalue()


def a_bit_of_everything(stage):
    lead = stage.main.spawn("lead", "lead", "Lead.", background=True)
    lead.collect(lead.spawn("worker", "child", "Work.").use("Read", file_path="a").fail("API Error"))
    lead.be_refused("ghost", "refused", "Haunt.", "not found")
    respond(lead, speed="fast", iterations=[{"type": "advisor_message", "model": "claude-opus-5-6", "input_tokens": 5}])
    inner = {"type": "assistant", "uuid": "u", "message": {"id": "gateway", "content": "Hi.", "usage": {}}}
    stage.main.row("progress", data={"type": "agent_progress", "agentId": "relayed", "message": inner})
    stage.main.row("attachment", attachment={"type": "agent_listing_delta", "addedTypes": ["a"], "removedTypes": []})
    stage.main.row("attachment", attachment={"type": "queued_command", "prompt": "And this."})
    stage.main.row("custom-title", customTitle="Title")
    stage.main.row("agent-setting", agentSetting="root")
    stage.main.collect(lead).answer("Done.").close(1.0)
    stage.script.register(START, "waiting", "permission prompt")


@given(st.data())
def test_the_reader_takes_any_value_in_any_field(data):
    with tempfile.TemporaryDirectory() as home:
        stage = Stage(Path(home).resolve())
        a_bit_of_everything(stage)
        rows = [json.loads(write.data) for write in stage.script.pending]
        every = [place for row in rows for place in places(row)]
        others = st.sampled_from([holder[key] for holder, key in every if isinstance(holder[key], str)])
        for _ in range(data.draw(st.integers(1, 30))):
            holder, key = every[data.draw(st.integers(0, len(every) - 1))]
            holder[key] = data.draw(ANYTHING | others)
        pending = zip(stage.script.pending, rows, strict=True)
        stage.script.pending = [write._replace(data=json.dumps(row).encode() + b"\n") for write, row in pending]
        bystander = stage.main.path.with_suffix("") / "subagents" / "agent-bystander.jsonl"
        message = {"id": "msg_bystander", "model": "claude-sonnet-5-6", "usage": {"output_tokens": 777}}
        stage.script.append(
            START, bystander, {"type": "assistant", "timestamp": "2026-12-14T09:30:00Z", "message": message}
        )
        session = stage.live()
        catalog = stage.catalog()
        now = START + 60

        assert session.agents["bystander"].own.tokens.output == 777
        assert session.main.size == len(session.agents)
        assert session.main.subtree.tokens.total == sum(agent.own.tokens.total for agent in session.agents.values())
        json.dumps([session_json(session), *map(agent_json, session.agents.values())], allow_nan=False)
        kept = stage.world(now, cache=stage.home / "cache")
        assert [TextResolver().of(SessionRepository(kept).open(session.path)) for _ in range(2)] == [session] * 2
        limit = depth_limit(catalog.settings, session.version, session.deepest)
        findings = diagnose(session, catalog, limit, Prices({}), now, ALL_TEXTS)
        line = timeline(session)
        frame_of(session, catalog, limit, findings)
        for agent in session.agents.values():
            assert bars(agent, line, Scale(line.busy, now, 30)).cell_len == 30
            assert all(isinstance(read_body(step.output or step.body), str) for step in agent.work.steps)
        samples = Profiler(Prices({}), PROFILE_LOOKUPS).of(session)
        assert all(sample.cost > 0 for sample in samples)
        assert sum(sample.cost for sample in samples) == pytest.approx(session.main.subtree.priced, abs=1e-6)
        shape = shapes(session, session.main)["main"]
        nesting = partial(nesting_line, session, session.main, nesting_profiler(Prices({})), stage.catalog())
        report = tree_report(session, session.main, shape, nesting, findings, limit, 100, now)
        assert "\x1b" not in printed(report)


NAMES = st.sampled_from(["a", "b", "c", "main", "Explore", "A", "-"])
FIELDS = st.fixed_dictionaries(
    {"name": NAMES | ANYTHING, "description": st.just("d") | ANYTHING},
    optional={
        "tools": st.lists(NAMES).map(lambda names: f"Agent({', '.join(names)})") | ANYTHING,
        **dict.fromkeys(("model", "disallowedTools", "memory", "omitClaudeMd", "other"), ANYTHING),
    },
)
YAML_BITS = st.sampled_from(
    [*KNOWN_KEYS[:5], *"\n\n\t :-[]{}&*!|>'\"#,?%", ": ", "!!int ", "!!binary ", "<<", "---", "\\ud800"]
)
BLOCKS = FIELDS.map(yaml.safe_dump) | st.lists(YAML_BITS | st.text(max_size=3)).map(
    lambda bits: "name: a\n" + "".join(bits)
)
SETTINGS = st.fixed_dictionaries(
    {},
    optional={
        "env": st.fixed_dictionaries({"CLAUDE_CODE_MAX_SUBAGENT_SPAWN_DEPTH": ANYTHING}) | ANYTHING,
        "permissions": st.fixed_dictionaries({"deny": ANYTHING}) | ANYTHING,
        **dict.fromkeys(("agent", "availableModels", "enabledPlugins", "hooks"), NAMES | ANYTHING),
    },
)


@given(st.lists(BLOCKS, max_size=4), SETTINGS)
def test_every_definition_is_loaded_or_skipped_with_a_reason(blocks, settings):
    with tempfile.TemporaryDirectory() as home:
        stage = Stage(Path(home).resolve())
        for number, block in enumerate(blocks):
            stage.write(f".claude/agents/{number}.md", f"---\n{block}\n---\nBody.")
        stage.write(".claude/settings.json", settings)
        catalog = stage.catalog()
        loaded = [each for each in (*catalog.types, *catalog.shadowed) if each.path]
        assert len(loaded) + len(catalog.skipped) == len(blocks)
        assert all(file.reason and file.fix for file in catalog.skipped)
        limit = depth_limit(catalog.settings)
        assert all(finding.path and finding.line for finding in lint(catalog, limit))
        graph = frame_of(None, catalog, limit).graph
        assert "\x1b" not in printed(types_report(graph, 0, str, 100)) + mermaid(graph)
