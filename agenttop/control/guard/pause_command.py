"""Defines `agenttop pause`, which holds a branch through the plugin or the guard, or lets it go on."""

from __future__ import annotations

import click

from agenttop.claude.values import cause_of
from agenttop.cli.common import fail, json_option, place_options, print_json, session_argument
from agenttop.control.guard.named_branch import branch_name, named_branch
from agenttop.control.obedience import longest_hold, why_not_held
from agenttop.model.agent import Agent
from agenttop.model.session import Session
from agenttop.model.stop_orders import lack_of_id, order_over, stopping
from agenttop.sessions.pause_orders import pause_branch, paused_in, release_branch, waits_for_the_limit
from agenttop.text import words
from agenttop.text.safe import one_line
from agenttop.world import World


@click.command()
@click.argument("agent")
@session_argument
@click.option("--lift", is_flag=True, help="Let them go on, also if --pause-at holds them.")
@place_options
@json_option
def pause(
    agent: str, session: str | None, lift: bool, config_dir: str | None, project: str | None, as_json: bool
) -> None:
    """Hold an agent and all below it at their next tool call, while the rest works on.

    AGENT is an id or the start of one. `main` stands for every subagent of the session.
    """
    world, state, run, top = named_branch(agent, session, config_dir, project)
    change = _release if lift else _hold
    try:
        sentences = change(world, state, run, top)
    except OSError as error:
        fail(f"cannot write in {state}: {cause_of(error)}")
    if as_json:
        pausing = [] if lift else sorted(stopping(run, [top.id]))
        print_json({"session": run.id, "agent": top.id, "ordered": not lift, "pausing": pausing})
    else:
        click.echo("\n".join(map(one_line, sentences)))


def _hold(world: World, state: str, run: Session, top: Agent) -> list[str]:
    if not run.liveness.live:
        fail("this session has ended, so nothing in it runs")
    settings = world.definitions().settings()
    if obstacle := lack_of_id(top) or why_not_held(world, settings, run.id):
        fail(f"nothing was paused. {obstacle}")
    pause_branch(world, state, run, top)
    count = words.plural(len(stopping(run, [top.id])), "agent")
    return [
        f"Pausing {branch_name(top)} at the next tool call: {count} at work.",
        f"`agenttop pause {top.id} {run.id[:8]} --lift` lets them go on.",
        f"One that is still held after {words.age(longest_hold(settings))} is stopped.",
    ]


def _release(world: World, state: str, run: Session, top: Agent) -> list[str]:
    paused = paused_in(world, run.id)
    highest = order_over(run, top, paused)
    if highest and highest.id != top.id:
        fail(f"its pause is that of {highest.id}: lift that one")
    is_paused = any(agent.id in paused for agent in run.subtree(top))
    is_waived = waits_for_the_limit(run, top)
    if not is_paused and not is_waived:
        fail(f"{top.id} is not paused")
    release_branch(world, state, run, top)
    sentences = [f"Released {branch_name(top)}."]
    if is_waived:
        sentences.append("--pause-at does not hold them again in this five-hour window.")
    return sentences
