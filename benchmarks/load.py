"""Large sessions, with tool results of the sizes that real work has."""

from __future__ import annotations

from collections import deque

from agenttop.demo.actor import HAIKU, OPUS, SONNET, Actor
from agenttop.demo.script import Script

_LEVELS = (("planner", OPUS), ("reviewer", SONNET), ("searcher", HAIKU))
_AREAS = ("billing", "search", "accounts", "shipping", "catalogue", "reports", "emails", "returns")
_CODE = "".join(f'{n}\t    total += price("item-{n}", count) * rate  # é, and a "quoted" word\n' for n in range(3000))
_MEAN_OF_SPREAD = 1.65  # Of the log-normal below: most results are short, and a few very long.


def work(actor: Actor, calls: int, result_bytes: int) -> None:
    random = actor.script.random
    for _ in range(calls):
        if random.random() < 0.4:
            actor.say("That is not all of it yet, so I will look at the next file.")
        output = _CODE[: int(random.lognormvariate(0, 1) / _MEAN_OF_SPREAD * result_bytes)]
        path = f"src/{random.choice(_AREAS)}/part_{random.randrange(5000)}.py"
        call = actor.begin("Read", file_path=path)
        # Claude Code writes a result twice: for the model, and for its own screen.
        details = {"type": "text", "file": {"filePath": path, "content": output}}
        actor.wait(random.uniform(0.1, 2)).finish(call, output, toolUseResult=details)


def write_tree(script: Script, agents: int, calls: int = 4, result_bytes: int = 2000) -> Actor:
    """A finished tree of that many subagents, three levels deep. Returns the main conversation."""
    fanout = next(number for number in range(1, 1000) if number + number**2 + number**3 >= agents)
    main = Actor.main(script, "Review the whole shop for unsafe arithmetic.")
    families: list[tuple[Actor, list[Actor]]] = []
    parents, left = deque([main]), agents
    while parents:
        parent = parents.popleft()
        work(parent, script.random.randint(calls // 2, calls + calls // 2), result_bytes)
        children = []
        for _ in range(min(fanout, left) if parent.depth < len(_LEVELS) else 0):
            agent_type, model = _LEVELS[parent.depth]
            job = f"Review {script.random.choice(_AREAS)} {agents - left + 1}"
            prompt = (
                f"{job}. Look for sums that can overflow or round wrongly, and report each with its file and line. " * 3
            )
            children.append(parent.spawn(agent_type, job, prompt, model))
            left -= 1
        families.append((parent, children))
        parents += children
    for parent, children in reversed(families):
        parent.collect(*children).answer("No sum here can overflow, and two round twice. " * 8)
    return main
