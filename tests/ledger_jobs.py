"""Jobs for the ledger to bill: the agent types, what each agent does, and the texts that it meets."""

import random
from dataclasses import dataclass, field, replace

MODELS = {"opus": "claude-opus-5-6", "sonnet": "claude-sonnet-5-6", "haiku": "claude-haiku-5-5"}
# The words in each tool's description.
TOOLS = {"Agent": 620, "Bash": 480, "Edit": 110, "Glob": 70, "Grep": 260, "Read": 240, "Skill": 210, "WebFetch": 330}

_PLAIN = "a an the it is of to on we so each may not when train ticket seat station platform delay timetable passenger"
_WORDS = f"{_PLAIN} cancellation reservation interchange".split()


@dataclass(frozen=True)
class Kind:
    """A definition. With no model it inherits its parent's."""

    model: str | None = None
    tools: tuple[str, ...] = tuple(TOOLS)
    ttl: str = "5m"
    omit_claude_md: bool = False


@dataclass
class Call:
    tool: str
    result: str
    seconds: float = 1


@dataclass
class SwitchModel:
    model: str


@dataclass
class DropFirstResult:
    """Claude Code clears an old tool result to make room."""


@dataclass
class Task:
    """One agent. A step is a list of the calls and tasks of one response, a message from the user, or an event."""

    name: str
    kind: str
    prompt: str
    steps: list = field(default_factory=list)
    answer: str = "Done."


KINDS = {
    "main": Kind("opus"),
    "planner": Kind("sonnet"),
    "builder": Kind("sonnet"),
    "checker": Kind(tools=("Bash", "Glob", "Grep", "Read", "WebFetch")),
    "runner": Kind("haiku", ("Bash",)),
}


def changed(kinds, *changes):
    kinds = dict(kinds)
    for change in changes:
        name, _, setting = change.partition(".")
        key, _, value = setting.partition("=")
        fields = {
            "model": {"model": value},
            "cacheTtl": {"ttl": value},
            "tools": {"tools": tuple(sorted(value.split(",")))},
            "omitClaudeMd": {"omit_claude_md": value == "true"},
        }
        kinds[name] = replace(kinds[name], **fields[key])
    return kinds


def prose(dice, words):
    return " ".join(dice.choice(_WORDS) + "." * (dice.random() < 0.08) for _ in range(words))


def code(dice, lines):
    def line(number):
        name, other = dice.choices(_WORDS, k=2)
        return (
            f'{number}\t{"    " * dice.randint(1, 3)}{name}_id = lookup(self.{other}["{name}"], {dice.randint(0, 99)})'
        )

    return "\n".join(map(line, range(1, lines)))


def log(dice, lines):
    return "\n".join(
        f"09:{dice.randint(10, 59)}:{dice.randint(10, 59)}.{dice.randint(100, 999)} {dice.getrandbits(48):x} GET /{n}"
        for n in range(lines)
    )


def railway(seed):
    """A planner has builders work side by side, each with a checker, and then waits for one slow run."""
    dice = random.Random(seed)

    def read():
        return Call("Read", dice.choice((code, code, lambda d, n: prose(d, 9 * n)))(dice, dice.randint(60, 330)))

    def search(tool="Grep"):
        return Call(tool, log(dice, dice.randint(30, 220)), dice.randint(1, 20))

    def task(name, kind, *steps):
        return Task(name, kind, prose(dice, dice.randint(40, 220)), list(steps), prose(dice, dice.randint(30, 400)))

    def builder(n):
        checker = task(f"checker {n}", "checker", [search(), read()], [search("Bash")])
        more = [[read()] for _ in range(dice.randint(0, 3))]
        return task(f"builder {n}", "builder", [read(), search()], *more, [Call("Edit", "Changed.")], [checker, read()])

    slow = task("runner", "runner", [Call("Bash", log(dice, 40), dice.randint(330, 900))])
    builders = [builder(n) for n in range(dice.randint(2, 4))]
    study = [read() for _ in range(8)]
    planner = task("planner", "planner", [read(), read(), search()], study, builders, [slow], [read()])
    return task("main", "main", [read()], [planner], prose(dice, 60), [search("Bash")])
