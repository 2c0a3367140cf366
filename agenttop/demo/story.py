"""In the demo, agents look into an incident three levels deep, in auto mode: two long waits, then a busy minute."""

from __future__ import annotations

from pathlib import Path

from agenttop.demo.actor import HAIKU, OPUS, SONNET, Actor
from agenttop.demo.project import SETTINGS, furnish, setups
from agenttop.demo.script import Script

_SLOW_SECONDS = 310  # Just too long for a subagent's cache.
_PROLOGUE_SECONDS = 2 * _SLOW_SECONDS + 15
_CONTEXT = "Checkout has timed out for about 4% of orders since release 4.12 went out on Friday at 14:05."
_REPORT = """\
## Cause

Release 4.12 added a **loyalty lookup** to checkout. It filters `orders` by `customer_email`, which has no index, \
so each checkout scans 9 million rows and holds its connection for 2814 ms.

| Suspect | Verdict | Evidence |
|---|---|---|
| Database | **confirmed** | sequential scan; pool full at peaks |
| Friday's deploy | **confirmed** | `loyalty.py` adds the query |
| Payment gateway | cleared | p95 steady at 210 ms |

## Fix

```sql
CREATE INDEX CONCURRENTLY orders_customer_email
    ON orders (customer_email);
```
"""


def write_demo(home: Path, start: float) -> Script:
    """Set the project up under `home`, and return the run, not yet played. Its busy minute begins at `start`."""
    project = home / "shop"
    furnish(project)
    _earlier_sessions(home / ".claude", project, start)
    script = Script(home / ".claude", project, start - _PROLOGUE_SECONDS, seed=412)
    script.setups = setups()
    script.registers_start = False  # A session that is older than its process would count as dead.
    script.register(script.start, "busy")
    main = Actor.main(script, "Why does checkout time out since Friday?")
    main.say("I'll have this looked into from several sides at once.")
    task = f"{_CONTEXT}\n\nFind the cause. Report the evidence for each suspect, and the smallest safe fix."
    lead = main.spawn("incident-lead", "Find the checkout fault", task, OPUS, background=True)
    main.answer("The incident lead is on it. I'll report back when it has a cause.")
    _reproduce(lead, until=start + 3.05)
    lead.say("It reproduces. Three suspects: the database, the payment gateway, and the deploy itself.")
    suspects = [_database(lead), _gateway(lead), _deploy(lead)]
    lead.collect(*suspects).wait(3).hand_back(_REPORT)
    main.collect(lead).wait(1).answer("Friday's release added an unindexed query of 2814 ms. One index fixes it.")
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
        script.setups = setups()
        main = Actor.main(script, prompt)
        children = [main.spawn("code-reader", f"Read part {n + 1}", f"{prompt} Part {n + 1}.") for n in range(helpers)]
        for child in children:
            _read(child, "shop/checkout.py", 520)
            child.hand_back("Read it.")
        main.collect(*children).answer("Done.").close()
        script.play()


def _delegate(parent: Actor, agent_type: str, description: str, question: str) -> Actor:
    model = HAIKU if agent_type in ("log-searcher", "load-tester") else SONNET
    child = parent.spawn(agent_type, description, f"{_CONTEXT}\n\n{question}", model)
    child.think_seconds = 2.6
    return child


def _read(actor: Actor, path: str, lines: int, seconds: float = 0.8, code: str = "") -> None:
    text = "".join(f"{number}\t# line {number} of {path}, simulated for the demo\n" for number in range(1, lines))
    actor.use("Read", text + code, seconds, file_path=path)


def _grep(actor: Actor, pattern: str, log: str, hit: str, seconds: float) -> None:
    hits = "".join(f"{log}:{1840 + 7 * n}: 14:{5 + n // 40:02}:{n * 7 % 60:02} {hit}\n" for n in range(1400))
    actor.use("Grep", hits, seconds, pattern=pattern, path=log)


def _edit(actor: Actor, old: str, new: str) -> Actor:
    path = "config/production.yml"
    return actor.use("Edit", f"The file {path} has been updated.", file_path=path, old_string=old, new_string=new)


def _reproduce(lead: Actor, until: float) -> None:
    """With much in its context, the lead twice waits for longer than its cache lasts."""
    for path, lines in (("docs/runbook.md", 1100), ("docs/architecture.md", 1500), ("incidents/friday.md", 1900)):
        _read(lead, path, lines)
    lead.use("Bash", "Staging now holds Friday's data.", _SLOW_SECONDS, command="make staging SNAPSHOT=friday")
    tester = _delegate(lead, "load-tester", "Replay Friday's load", "Replay that afternoon on staging. Does it fail?")
    call = tester.begin("Bash", command="make replay FROM=14:00 TO=15:00", description="Replay an hour of orders")
    tester.now = until - tester.think_seconds - 0.01
    tester.finish(call, "orders 41250  ok 39580  timed out 1670")
    lead.collect(tester.hand_back("It fails on staging too: 1670 of 41250 orders timed out."))


def _database(lead: Actor) -> Actor:
    agent = _delegate(lead, "investigator", "Check the database", "Is PostgreSQL the bottleneck? Prove it or clear it.")
    agent.use("Read", SETTINGS, 0.8, file_path="config/production.yml")
    slow = _delegate(agent, "log-searcher", "Find slow queries", "Which statements took over a second since then?")
    pool = _delegate(agent, "log-searcher", "Find pool waits", "When did the connection pool run out, and how often?")
    _grep(slow, "duration: [0-9]{4}", "logs/postgres.log", "duration: 2814 ms  SELECT * FROM orders WHERE …", 5)
    _grep(slow, "customer_email", "logs/postgres.log", "SELECT * FROM orders WHERE customer_email = $1", 6)
    slow.hand_back("One statement fills the slow log, at 2814 ms: `SELECT * FROM orders WHERE customer_email = $1`.")
    _grep(pool, "pool exhausted", "logs/app.log", "WARN pool exhausted: 20 of 20 connections in use", 4)
    _grep(pool, "acquired after", "logs/app.log", "INFO connection acquired after 4100 ms", 4)
    pool.hand_back("The pool ran out **1,399 times**, first at 14:05 on Friday. It never did in the week before.")
    _edit(agent.collect(slow, pool).wait(4.2), "  pool: 20\n", "  pool: 40\n  pool_timeout: 2\n")
    agent.say("One query is behind the waits. Its plan will show why.")
    query = "EXPLAIN ANALYZE SELECT * FROM orders WHERE customer_email = 'a@example.com'"
    call = agent.begin("Bash", command=f'psql shop -c "{query}"', description="Show the query plan")
    agent.script.register(agent.now, "waiting", "permission prompt")
    agent.script.register(agent.wait(9).now, "busy")
    agent.wait(3).finish(call, "Seq Scan on orders (rows=9120433)\nExecution Time: 2790.412 ms")
    return agent.hand_back(
        "**Confirmed.** The lookup by `customer_email` scans all 9 million orders, in 2814 ms each time."
    )


def _gateway(lead: Actor) -> Actor:
    agent = _delegate(lead, "investigator", "Check the gateway", "Has the payment gateway become slower, or failed?")
    agent.use("Read", SETTINGS, 0.4, file_path="config/production.yml")
    question = "Compare the gateway's response times before and after the release."
    first = _delegate(agent, "log-searcher", "Time gateway calls", question)
    _grep(first, "POST /charges", "logs/gateway.log", "POST /charges 200 in 204 ms", 4)
    first.fail("API Error: 529 Overloaded")
    agent.collect(first).say("The searcher hit an API error. I'll ask again, for Friday alone.")
    second = _delegate(agent, "log-searcher", "Retry for Friday only", "How long did charges take on Friday? Give p95.")
    _grep(second, "POST /charges", "logs/gateway-fri.log", "POST /charges 200 in 210 ms", 7.2)
    second.hand_back("p95 was 208 ms before the release and 210 ms after it. No call failed.")
    _edit(agent.collect(second), "  timeout: 5\n", "  timeout: 10\n")
    return agent.hand_back("**Cleared.** The gateway's p95 is steady at 210 ms.")


def _deploy(lead: Actor) -> Actor:
    agent = _delegate(lead, "investigator", "Review Friday's deploy", "What in release 4.12 touches checkout?")
    changes = " shop/checkout.py |  9 +-\n shop/loyalty.py  | 84 ++++++\n 2 files changed"
    agent.use("Bash", changes, 1.5, command="git diff --stat v4.11 v4.12")
    reader = _delegate(agent, "code-reader", "Read the loyalty code", "What does shop/loyalty.py do at each checkout?")
    _read(reader, "shop/loyalty.py", 300, 2, code="300\tdef points_for(customer_email):\n")
    _read(reader, "shop/checkout.py", 520, 3)
    reader.use("Read", "File does not exist.", 0.3, error=True, file_path="migrations/0412_loyalty.sql")
    reader.use("Grep", "No matches found", 4, pattern="INDEX.*customer_email", path="migrations")
    # Nothing that it read says how many orders a customer has.
    reader.hand_back(
        "`points_for()` loads every past order by `customer_email`, up to 12,000 rows. **No migration** adds an index."
    )
    verdict = "**Confirmed.** `loyalty.py` adds an unindexed query to checkout, which loads up to 12,000 rows."
    return agent.collect(reader).wait(3).hand_back(verdict)
