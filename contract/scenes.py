"""The runs that the contract is made of."""

from __future__ import annotations

import json
import re
from dataclasses import replace
from pathlib import Path

import frontmatter

import agenttop
from agenttop.features.planning.init_command import RECIPES
from contract.script import MAIN, Answer, Compact, Fail, Hold, Order, Read, Resume, Role, Scene, Spawn, Step, Use

_TYPES = {
    "lead": ("opus", "tools: Agent, Read"),
    "deputy": ("sonnet", "tools: Agent, Read"),
    "reader": ("haiku", "tools: Read"),
    "hasty": ("haiku", "tools: Read\nmaxTurns: 1"),
}
_FAMILIES = {name: family for name, (family, _) in _TYPES.items()}
_PROJECT = {
    "CLAUDE.md": "This project keeps the logbook of a lighthouse.\n",
    "rota.txt": "Ada has the first watch, and Bo the second.\n",
    "logbook.txt": "".join(f"On night {night} the lamp was lit at dusk and burned well.\n" for night in range(300)),
}
_FILES = _PROJECT | {
    f".claude/agents/{name}.md": f"---\nname: {name}\ndescription: A {name}.\nmodel: {family}\n{more}\n---\nHelp.\n"
    for name, (family, more) in _TYPES.items()
}
# Claude Code indents and escapes a report on its way to the parent.
_FINDINGS = "".join(f"\n- At {hour} o'clock: wind < 5 & sea calm" for hour in range(1, 7))
_ROTA, _LOGBOOK, _HALTED = Read("rota.txt"), Read("logbook.txt"), Read("rota.txt", halted=True)


def _finishing(name: str, agent_type: str, *steps: Step) -> Role:
    return Role(name=name, type=agent_type, steps=(*steps, Answer(f"Report of {name}:\n{_FINDINGS}")))


def _main(*steps: Step) -> Role:
    return _finishing(MAIN, MAIN, *steps)


def _three_levels() -> Role:
    """With every way to end that needs no guard."""
    readers = (_finishing("long read", "reader", _LOGBOOK, _ROTA), _finishing("short read", "reader", _ROTA))
    rejection = "the contract rejects this request"
    failing = Role(name="failure", type="reader", steps=(_ROTA, Fail(rejection)), status="failed", why=rejection)
    cut_off = Role(name="cut-off", type="hasty", steps=(_ROTA,), status="stopped", why="turn limit")
    unknown = Role(name="no such type", type="stowaway", status="refused", why="stowaway")
    deputy = _finishing("second level", "deputy", Spawn(readers))
    return _finishing("first level", "lead", _ROTA, Spawn((deputy, failing, cut_off, unknown)))


def _terminal() -> Scene:
    # Its child's end wakes it after its hand-back, so its last words are not its answer.
    straggler = _finishing("straggler", "reader", Hold("early answer"), _ROTA)
    early = _finishing("early answer", "deputy", Spawn((straggler,), waits=False))
    main = _main(Spawn((_three_levels(), early)), Spawn((_finishing("prompt answer", "reader"),), dawdles=True))
    return Scene(name="terminal", main=main, at_terminal=True, files=_FILES, families=_FAMILIES)


def _print(name: str, auto: bool) -> Scene:
    return Scene(name=name, main=_main(Spawn((_three_levels(),))), auto=auto, files=_FILES, families=_FAMILIES)


def _compaction() -> Scene:
    before, after = (Spawn((_finishing(name, "reader", _ROTA),)) for name in ("before", "after"))
    compact = Compact(summary="The logbook has been read.", then="Carry on.")
    main = _main(_LOGBOOK, before, Answer("Half way."), compact, after)
    return Scene(name="compaction", main=main, files=_FILES, families=_FAMILIES)


def _everyday() -> Scene:
    """An ordinary day writes rows that have nothing to do with subagents, and none of them may count as unknown."""
    forecast = "Fog is expected before dawn."
    instruction = "Give the last watch to whoever slept longest."
    failing_hook = {"type": "command", "command": "echo 'The formatter is missing.' >&2; exit 1"}
    settings = {"hooks": {"PostToolUse": [{"matcher": "Edit", "hooks": [failing_hook]}]}}
    files = {
        "weather.txt": f"{forecast}\n",
        ".claude/skills/watches/SKILL.md": f"---\ndescription: Plans the watches.\n---\n{instruction}\n",
        ".claude/settings.json": json.dumps(settings),
    }
    main = _main(
        Use("Skill", {"skill": "watches"}),
        _ROTA,
        Use("Edit", {"file_path": "rota.txt", "old_string": "Bo", "new_string": "Cy"}),
        Use("EnterWorktree", {"name": "night-shift"}),
        Spawn((_finishing("in the worktree", "reader"),)),
        Use("ExitWorktree", {"action": "keep"}),
    )
    return Scene(
        name="everyday",
        main=replace(main, mentions=("weather.txt",)),
        at_terminal=True,
        files=_FILES | files,
        in_git=True,
        families=_FAMILIES,
        told=(forecast, instruction),
        writes=(
            "file",  # The @-mention.
            "command_permissions",  # The skill.
            "file-history-delta",  # The edit.
            "hook_non_blocking_error",
            "worktree-state",
            "relocated",
        ),
        is_simulated_in_full=False,
    )


def _cap() -> Scene:
    limit = "the limit is $1.00"
    dear = Read("rota.txt", output_tokens=120_000)  # Which alone passes the cap.
    spender = Role(name="spender", type="lead", steps=(dear, _HALTED), status="stopped", why=limit)
    above = Role(name="above", type="deputy", steps=(Spawn((spender,)), _HALTED), status="stopped", why=limit)
    late = Role(name="too late", type="reader", status="refused", why=limit)
    in_time = _finishing("in time", "reader", _ROTA)
    main = _main(Spawn((in_time,)), Spawn((above,)), Resume(in_time.name, refusal=limit), Spawn((late,)))
    return Scene(
        name="cap",
        main=main,
        files=_FILES,
        prepare=(("guard", "install", "--max-cost", "1"),),
        families=_FAMILIES,
        told=("agenttop guard stopped subagents: this session has cost",),
    )


def _stop() -> Scene:
    order = "the user ordered this work to stop"
    leaf = Role(name="leaf", type="reader", steps=(_ROTA, Order("branch"), _HALTED), status="stopped", why=order)
    branch = Role(name="branch", type="deputy", steps=(Spawn((leaf,)), _HALTED), status="stopped", why=order)
    sibling = _finishing("sibling", "reader", Hold("leaf"), _ROTA)
    return Scene(
        name="stop",
        main=_main(Spawn((branch, sibling))),
        at_terminal=True,
        files=_FILES,
        prepare=(("guard", "install"),),
        families=_FAMILIES,
        told=(f"agenttop guard stopped subagents: {order}",),
    )


def _recipe(name: str) -> Scene:
    """Each type spawns every type on its list, under a guard that holds it to that list."""
    folder = Path(agenttop.__file__).parent / "features" / "planning" / "recipes" / name
    heads = {path.stem: frontmatter.loads(path.read_text("utf-8")) for path in folder.glob("*.md")}

    def role(*line: str) -> Role:
        listed = re.search(r"Agent\((.*?)\)", str(heads[line[-1]]["tools"]))
        spawns = [Spawn(tuple(role(*line, child.strip()) for child in listed[1].split(",")))] if listed else []
        return _finishing(" / ".join(line), line[-1], _ROTA, *spawns)

    return Scene(
        name=name,
        main=_main(Spawn((role(RECIPES[name][0]),))),
        files=_PROJECT,
        prepare=(("init", name), ("guard", "install", "--allowlists")),
        families={agent_type: str(head["model"]) for agent_type, head in heads.items()},
    )


_READING = (_terminal(), _print("print", auto=False), _print("print-auto", auto=True), _compaction(), _everyday())
SCENES = {scene.name: scene for scene in (*_READING, _cap(), _stop(), *map(_recipe, RECIPES))}
