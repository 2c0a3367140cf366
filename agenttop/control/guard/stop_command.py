"""Defines `agenttop stop`, which gives or lifts an order that the plugin or the guard carries out."""

from __future__ import annotations

import click

from agenttop.claude.values import cause_of
from agenttop.cli.common import fail, json_option, place_options, print_json, session_argument
from agenttop.control.guard.named_branch import branch_name, named_branch
from agenttop.control.obedience import plugin_obeys, why_not_obeyed
from agenttop.control.state import orders
from agenttop.model.agent import Agent
from agenttop.model.session import Session
from agenttop.model.stop_orders import lack_of_id, order_over, stopping
from agenttop.text import words
from agenttop.text.safe import one_line


@click.command()
@click.argument("agent")
@session_argument
@click.option("--lift", is_flag=True, help="Take the order back.")
@place_options
@json_option
def stop(
    agent: str, session: str | None, lift: bool, config_dir: str | None, project: str | None, as_json: bool
) -> None:
    """Stop an agent and all below it, through the plugin or the guard.

    AGENT is an id or the start of one. `main` stands for every subagent of the session.
    """
    world, state, run, top = named_branch(agent, session, config_dir, project)
    if obstacle := lack_of_id(top):
        fail(obstacle)

    if lift:
        _lift_order(state, run, top, as_json)
        return
    when = "now" if plugin_obeys(world, run.id) else "at the next tool call"
    _give_order(state, run, top, when, as_json)
    if lack := why_not_obeyed(world, world.definitions().settings(), run.id):
        fail(f"the order stands, but nothing carries it out yet. {lack}")


def _give_order(state: str, run: Session, top: Agent, when: str, as_json: bool) -> None:
    at_work = sorted(stopping(run, [top.id]))
    try:
        orders.give(state, run.id, top.id, at_work)
    except OSError as error:
        fail(f"cannot write in {state}: {cause_of(error)}")
    if as_json:
        print_json({"session": run.id, "agent": top.id, "ordered": True, "stopping": at_work})
        return
    count = words.plural(len(at_work), "agent")
    click.echo(one_line(f"Ordered {branch_name(top)} to stop {when}: {count} at work."))
    click.echo(
        one_line(f"That holds for what it spawns later too, until `agenttop stop {top.id} {run.id[:8]} --lift`.")
    )


def _lift_order(state: str, run: Session, top: Agent, as_json: bool) -> None:
    ordered = orders.ordered_in(state, run.id)
    if top.id not in ordered:
        if ancestor := order_over(run, top, ordered):
            fail(f"its order is that of {ancestor.id}: lift that one")
        fail(f"there is no order to stop {top.id}")
    try:
        orders.lift(state, run.id, top.id)
    except OSError as error:
        fail(f"cannot write in {state}: {cause_of(error)}")
    if as_json:
        print_json({"session": run.id, "agent": top.id, "ordered": False, "stopping": []})
    else:
        click.echo(one_line(f'Lifted the order to stop "{top.description}".'))
