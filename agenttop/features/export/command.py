"""`agenttop export` writes a run as a report or a trace, or sends the trace to a collector."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterable
from functools import partial
from pathlib import Path

import click

from agenttop.claude.values import cause_of
from agenttop.cli.common import fail, place_options, say, session_argument
from agenttop.cli.reading import locate, one_session
from agenttop.features.export import markdown, otlp
from agenttop.features.export.endpoint import traces_url
from agenttop.features.export.settings import settings_of
from agenttop.features.export.spans import SpanTrace, trace_of
from agenttop.features.findings.examine import examine
from agenttop.features.profile.stored_profiles import ProfileCache
from agenttop.model.agent import ACTIVE
from agenttop.model.session import Session
from agenttop.model.text import Texts
from agenttop.sessions.bodies import ALL_TEXTS, LABELS_ONLY, read_body
from agenttop.sessions.repository import SessionRepository
from agenttop.sessions.text_resolver import TextResolver
from agenttop.text import words
from agenttop.world import World

_OWNER_ONLY = 0o600  # An export is as private as the transcripts that it comes from.


@click.command()
@session_argument
@click.option(
    "--format", "form", type=click.Choice(["markdown", "otlp"]), default="markdown", help="Default: markdown."
)
@click.option("--content", is_flag=True, help="Include prompts, results and tool text.")
@click.option("--output", type=click.Path(dir_okay=False, path_type=Path), help="Write this file, not standard output.")
@click.option("--endpoint", metavar="URL", help="Send the trace there, over OTLP/HTTP.")
@place_options
def export(
    session: str | None,
    form: str,
    content: bool,
    output: Path | None,
    endpoint: str | None,
    config_dir: str | None,
    project: str | None,
) -> None:
    """Write a run as a Markdown report or an OpenTelemetry trace."""
    url = _checked_url(endpoint, form)
    repository, world, transcript = locate(session, config_dir, project)
    if output and (world.is_in_config(output) or output.resolve() == Path(transcript).resolve()):
        fail(f"{output} is among Claude Code's own files, where agenttop never writes")
    texts = ALL_TEXTS if content else LABELS_ONLY
    run = TextResolver(texts).of(one_session(repository, transcript))
    if form == "markdown":
        _write(_markdown_report(run, repository, world, texts, content), output)
    else:
        _export_trace(run, texts, content, output, url)


def _checked_url(endpoint: str | None, form: str) -> str | None:
    if endpoint is None:
        return None
    url = traces_url(endpoint)
    if form != "otlp" or url is None:
        raise click.UsageError("--endpoint goes with --format otlp, and is a URL that starts with http:// or https://.")
    return url


def _markdown_report(
    session: Session, repository: SessionRepository, world: World, texts: Texts, with_content: bool
) -> Iterable[str]:
    profiles = ProfileCache(repository)
    catalog = world.definitions().load()
    advice = profiles.advice([session], session.main.subtree.priced, world, catalog)
    short_path = partial(words.short_path, project=world.root, home=world.home)
    excerpt = texts.excerpt if with_content else None
    profile_sections = [
        *markdown.cause_section(session, profiles.samples([session]), excerpt),
        *markdown.savings_section(advice, short_path),
    ]
    _, findings = examine(repository, world, session, texts, catalog=catalog)
    read = read_body if with_content else None
    return markdown.report(session, findings, profile_sections, repository.prices, catalog, world.clock(), read)


def _export_trace(session: Session, texts: Texts, with_content: bool, output: Path | None, url: str | None) -> None:
    read = read_body if with_content else None
    trace = trace_of(session, read, texts.excerpt, settings_of(os.environ, warn=say))
    if output or not url:
        _write(otlp.json_pieces(trace), output)
    if url:
        _refuse_while_at_work(session)
        _send(trace, url)
    if session.liveness.live:
        say("the session is still open: if it goes on, a backend may keep these spans' times, statuses and totals")


def _refuse_while_at_work(session: Session) -> None:
    """A backend keeps the first version of each span, so an unfinished one would stay wrong there for good."""
    at_work = [agent for agent in session.agents.values() if agent.status in ACTIVE]
    if not at_work:
        return
    subagents = sum(agent.parent is not None for agent in at_work)
    who = words.plural(subagents, "subagent") if subagents else "the main conversation"
    fail(
        f"nothing was sent: the session has {who} at work, and a backend would keep the unfinished spans. "
        "Send it once the work has ended"
    )


def _send(trace: SpanTrace, url: str) -> None:
    try:
        from agenttop.features.export.send import NotSent, send
    except ImportError:
        fail("--endpoint needs OpenTelemetry's exporter: install agenttop with its [otlp] extra")
    try:
        send(trace, url, warn=say)
    except NotSent as error:
        fail(f"the send failed: {error}")
    say(f"sent trace {trace.id}, {trace.span_count:,} spans")


def _write(pieces: Iterable[str], output: Path | None) -> None:
    if output is None:
        sys.stdout.writelines(pieces)
        sys.stdout.flush()
        return
    try:
        with open(output, "w", encoding="utf-8", opener=partial(os.open, mode=_OWNER_ONLY)) as file:
            file.writelines(pieces)
    except OSError as error:
        fail(f"cannot write {output}: {cause_of(error)}")
