"""A scene, acted out by agenttop's simulator."""

from __future__ import annotations

import time

from agenttop.demo.actor import HAIKU, OPUS, SONNET, Actor
from contract.full_script import FullScript
from contract.home import Home
from contract.script import (
    AFTERWORD,
    PREFACE,
    STANDING_BY,
    Answer,
    Compact,
    Fail,
    Read,
    Resume,
    Role,
    Scene,
    Spawn,
    Use,
)

_MODELS = {"opus": OPUS, "sonnet": SONNET, "haiku": HAIKU}


def simulate(scene: Scene, home: Home) -> None:
    home.furnish(scene)
    script = FullScript(home.config, home.project, start=time.time() - 600)
    main = Actor.main(script, scene.main.prompt)
    _act(scene, scene.main, main)
    main.close(reported_cost=0.0)
    script.play()


def _act(scene: Scene, role: Role, actor: Actor) -> None:
    """No guard runs here, and no agent needs holding, so a role's `why` stands in for what the guard would say."""
    unawaited: list[Actor] = []
    unheard: list[Actor] = []
    for step in role.steps:
        match step:
            case Read(path, halted=True):
                actor.say(PREFACE).be_halted("Read", role.why, file_path=str(actor.script.project / path))
            case Read(path):
                actor.say(PREFACE).use("Read", scene.files[path], file_path=str(actor.script.project / path))
            case Use(tool):
                call = actor.say(PREFACE).begin(tool, **step.arguments_in(str(actor.script.project)))
                actor.finish(call, "Done.")
            case Spawn(roles, dawdles=True):
                (child,) = _spawn(scene, roles, actor.say(PREFACE))
                actor.wait(child.now - actor.now).answer(STANDING_BY).take_report(child)
                unheard.append(child)
            case Spawn(roles, waits):
                children = _spawn(scene, roles, actor.say(PREFACE))
                if not waits:
                    unawaited += children
                elif children:
                    (actor.answer(STANDING_BY) if scene.at_terminal else actor).collect(*children)
            case Resume(name, refusal):
                actor.say(PREFACE).use("SendMessage", refusal, error=True, to=name, message="Again.")
            case Answer(text):
                actor.hand_back(text) if scene.hands_back and actor.parent else actor.answer(text)
            case Fail(message):
                actor.fail(f"API Error: 400 {message}")
            case Compact(summary, then):
                actor.compact(summary).hear(then)
    for child in unheard:
        actor.notify(child, unheard=True)
    if unawaited:
        actor.collect(*unawaited).answer(AFTERWORD)
    if role.status == "stopped" and isinstance(last := role.steps[-1], Read) and not last.halted:
        actor.run_out_of_turns()


def _spawn(scene: Scene, roles: tuple[Role, ...], parent: Actor) -> list[Actor]:
    children = {
        role: parent.spawn(role.type, role.name, role.prompt, _MODELS[scene.families[role.type]], scene.at_terminal)
        for role in roles
        if role.status != "refused"
    }
    for role in roles:
        if role in children:
            _act(scene, role, children[role])
        else:
            parent.be_refused(role.type, role.name, role.prompt, role.why)
    return list(children.values())
