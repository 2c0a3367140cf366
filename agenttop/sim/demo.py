"""The demo: an incident looked into three levels deep, in auto mode, in about a minute."""

from __future__ import annotations

from pathlib import Path

from agenttop.sim.actor import HAIKU, OPUS, SONNET, Actor
from agenttop.sim.script import Script

_DEFINITIONS = {
    "incident-lead": ("opus", "Agent(investigator), Read", "Splits an incident into suspects and names the cause."),
    "investigator": ("sonnet", "Agent(log-searcher, code-reader), Read, Bash", "Clears or confirms one suspect."),
    "log-searcher": ("haiku", "Grep, Read", "Finds the log lines that answer one question."),
    "code-reader": ("sonnet", "Read, Grep, Glob", "Explains what one piece of code does."),
    "release-notes": ("haiku", "Read, Write", "Drafts release notes from merged changes."),
}
_CONTEXT = "Checkout has timed out for about 4% of orders since release 4.12 went out on Friday at 14:05."
_REPORT = """\
## Cause

Release 4.12 added a **loyalty lookup** to checkout. It filters `orders` by `customer_email`, which has no index, \
so each checkout scans 9 million rows and holds its connection for seconds.

| Suspect | Verdict | Evidence |
|---|---|---|
| Database | **confirmed** | sequential scan, 2.8 s; pool full at peaks |
| Friday's deploy | **confirmed** | `loyalty.py` adds the query |
| Payment gateway | cleared | p95 steady at 210 ms |

## Fix

```sql
CREATE INDEX CONCURRENTLY orders_customer_email
    ON orders (customer_email);
```
"""


def write_demo(home: Path, start: float) -> Script:
    """Sets the project up under `home`, and returns the run, not yet played."""
    project = home / "shop"
    agents = project / ".claude" / "agents"
    agents.mkdir(parents=True)
    (project / "CLAUDE.md").write_text("# Shop\n\nAn order service in Python, on PostgreSQL.\n")
    for name, (model, tools, job) in _DEFINITIONS.items():
        head = f"name: {name}\ndescription: {job}\ntools: {tools}\nmodel: {model}"
        (agents / f"{name}.md").write_text(f"---\n{head}\n---\n\n{job} Report what you found, with its evidence.\n")

    _earlier_sessions(home / ".claude", project, start)
    script = Script(home / ".claude", project, start, seed=412)
    script.register(start, "busy")
    main = Actor.main(script, "Why does checkout time out since Friday?")
    main.say("I'll have this looked into from several sides at once.")
    task = f"{_CONTEXT}\n\nFind the cause. Report the evidence for each suspect, and the smallest safe fix."
    lead = main.spawn("incident-lead", "Find the checkout fault", task, OPUS, background=True)
    main.answer("The incident lead is on it. I'll report back when it has a cause.")
    _read(lead, "docs/runbook.md", 140)
    lead.say("Three suspects: the database, the payment gateway, and the deploy itself.")
    suspects = [_database(lead), _gateway(lead), _deploy(lead)]
    lead.collect(*suspects).wait(3).hand_back(_REPORT)
    main.collect(lead).wait(1).answer("An unindexed query came in with Friday's release. One index fixes it.")
    script.register(main.now, "idle")
    return script


def _earlier_sessions(config: Path, project: Path, now: float) -> None:
    jobs = {
        "Draft the notes for release 4.12": (70, 1),
        "Where do we round prices?": (26, 3),
        "Rename Cart.sum": (5, 0),
    }
    for prompt, (hours, helpers) in jobs.items():
        script = Script(config, project, now - hours * 3600, seed=hours)
        main = Actor.main(script, prompt)
        children = [main.spawn("code-reader", f"Read part {n + 1}", f"{prompt} Part {n + 1}.") for n in range(helpers)]
        for child in children:
            _read(child, "shop/checkout.py", 520)
            child.hand_back("Read it.")
        main.collect(*children).answer("Done.").close()
        script.play()


def _delegate(parent: Actor, agent_type: str, description: str, question: str) -> Actor:
    model = HAIKU if agent_type == "log-searcher" else SONNET
    child = parent.spawn(agent_type, description, f"{_CONTEXT}\n\n{question}", model)
    child.think_seconds = 2.6
    return child


def _read(actor: Actor, path: str, lines: int, seconds: float = 0.8) -> None:
    text = "".join(f"{number}\t# line {number} of {path}, simulated for the demo\n" for number in range(1, lines))
    actor.use("Read", text, seconds, file_path=path)


def _grep(actor: Actor, pattern: str, log: str, hit: str, seconds: float) -> None:
    hits = "".join(f"{log}:{1840 + 7 * n}: 14:{5 + n // 40:02}:{n * 7 % 60:02} {hit}\n" for n in range(1400))
    actor.use("Grep", hits, seconds, pattern=pattern, path=log)


def _database(lead: Actor) -> Actor:
    agent = _delegate(lead, "investigator", "Check the database", "Is PostgreSQL the bottleneck? Prove it or clear it.")
    _read(agent, "config/database.yml", 40)
    slow = _delegate(agent, "log-searcher", "Find slow queries", "Which statements took over a second since then?")
    pool = _delegate(agent, "log-searcher", "Find pool waits", "When did the connection pool run out, and how often?")
    _grep(slow, "duration: [0-9]{4}", "logs/postgres.log", "duration: 2814 ms  SELECT * FROM orders WHERE …", 5)
    _grep(slow, "customer_email", "logs/postgres.log", "SELECT * FROM orders WHERE customer_email = $1", 6)
    slow.hand_back("One statement accounts for 97% of the slow log: `SELECT * FROM orders WHERE customer_email = $1`.")
    _grep(pool, "pool exhausted", "logs/app.log", "WARN pool exhausted: 20 of 20 connections in use", 4)
    _grep(pool, "acquired after", "logs/app.log", "INFO connection acquired after 4100 ms", 4)
    pool.hand_back("The pool ran out **1,399 times**, first at 14:05 on Friday. It never did in the week before.")
    agent.collect(slow, pool).wait(7).say("One query is behind the waits. Its plan will show why.")
    query = "EXPLAIN ANALYZE SELECT * FROM orders WHERE customer_email = 'a@example.com'"
    call = agent.begin("Bash", command=f'psql shop -c "{query}"', description="Show the query plan")
    agent.script.register(agent.now, "waiting", "permission prompt")
    agent.script.register(agent.wait(9).now, "busy")
    agent.wait(3).finish(call, "Seq Scan on orders (rows=9120433)\nExecution Time: 2790.412 ms")
    return agent.hand_back(
        "**Confirmed.** The lookup by `customer_email` scans all 9 million orders, in 2.8 s each time."
    )


def _gateway(lead: Actor) -> Actor:
    agent = _delegate(lead, "investigator", "Check the gateway", "Has the payment gateway become slower, or failed?")
    agent.wait(3)
    question = "Compare the gateway's response times before and after the release."
    first = _delegate(agent, "log-searcher", "Time gateway calls", question)
    _grep(first, "POST /charges", "logs/gateway.log", "POST /charges 200 in 204 ms", 4)
    first.fail("API Error: 529 Overloaded")
    agent.collect(first).say("The searcher hit an API error. I'll ask again, for Friday alone.")
    second = _delegate(agent, "log-searcher", "Retry for Friday only", "How long did charges take on Friday? Give p95.")
    _grep(second, "POST /charges", "logs/gateway-fri.log", "POST /charges 200 in 210 ms", 8)
    second.hand_back("p95 was 208 ms before the release and 210 ms after it. No call failed.")
    return agent.collect(second).wait(2).hand_back("**Cleared.** The gateway's p95 is steady at 210 ms.")


def _deploy(lead: Actor) -> Actor:
    agent = _delegate(lead, "investigator", "Review Friday's deploy", "What in release 4.12 touches checkout?")
    changes = " shop/checkout.py |  9 +-\n shop/loyalty.py  | 84 ++++++\n 2 files changed"
    agent.use("Bash", changes, 1.5, command="git diff --stat v4.11 v4.12")
    reader = _delegate(agent, "code-reader", "Read the loyalty code", "What does shop/loyalty.py do at each checkout?")
    _read(reader, "shop/loyalty.py", 300, 2)
    _read(reader, "shop/checkout.py", 520, 3)
    reader.use("Read", "File does not exist.", 0.3, error=True, file_path="migrations/0412_loyalty.sql")
    reader.use("Grep", "No matches found", 4, pattern="INDEX.*customer_email", path="migrations")
    reader.hand_back("`points_for()` loads every past order by `customer_email`. **No migration** adds an index on it.")
    return agent.collect(reader).wait(3).hand_back("**Confirmed.** `loyalty.py` adds an unindexed query to checkout.")
