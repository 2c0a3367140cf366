"""`agenttop stop`."""

from __future__ import annotations

import click

from agenttop.claude.values import cause_of
from agenttop.cli.common import fail, json_option, place_options, print_json, session_argument
from agenttop.cli.reading import agent_named, locate, one_session
from agenttop.control.state import orders
from agenttop.model.stop_orders import NO_FOLDER, lack_of_guard, lack_of_id, order_over, stopping
from agenttop.sessions.text_resolver import TextResolver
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
    """Stop an agent and all below it, through the guard.

    AGENT is an id or the start of one. `main` stands for every subagent of the session.
    """
    repository, world, transcript = locate(session, config_dir, project)
    run = TextResolver().of(one_session(repository, transcript))
    top = agent_named(run, agent) if agent.strip() else fail("name an agent")
    if world.state is None or (obstacle := lack_of_id(top)):
        fail(NO_FOLDER if world.state is None or not obstacle else obstacle)
    at_work, ordered = sorted(stopping(run, [top.id])), orders.ordered_in(world.state, run.id)
    if lift and top.id not in ordered:
        over = order_over(run, top, ordered)
        fail(f"its order is that of {over.id}: lift that one" if over else f"there is no order to stop {top.id}")
    try:
        orders.lift(world.state, run.id, top.id) if lift else orders.give(world.state, run.id, top.id, at_work)
    except OSError as error:
        fail(f"cannot write in {world.state}: {cause_of(error)}")
    if as_json:
        print_json({"session": run.id, "agent": top.id, "ordered": not lift, "stopping": [] if lift else at_work})
    elif lift:
        click.echo(one_line(f'Lifted the order to stop "{top.description}".'))
    else:
        who = f'"{top.description}" and all below it' if top.parent else "every subagent"
        click.echo(
            one_line(f"Ordered {who} to stop at the next tool call: {words.plural(len(at_work), 'agent')} at work.")
        )
        click.echo(
            f"That holds for what it spawns later too, until `agenttop stop {one_line(top.id)} {run.id[:8]} --lift`."
        )
    if not lift and (lack := lack_of_guard(world.definitions().settings())):
        fail(f"the order stands, but nothing carries it out yet. {lack}")
