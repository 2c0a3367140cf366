"""What a scene is written in. The API plays it to Claude Code, and the simulator acts it out."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field

MAIN = "main"
# What an agent says when it is not answering. None of it may end up as a result.
PREFACE, STANDING_BY, AFTERWORD = "One moment.", "Standing by.", "That was all."


@dataclass(frozen=True)
class Read:
    path: str
    output_tokens: int = 120
    halted: bool = False  # The guard should refuse the call, and stop the agent.


@dataclass(frozen=True)
class Use:
    """The agent calls any other tool. A `file_path` among the arguments is relative to the project."""

    tool: str
    arguments: dict[str, str] = field(hash=False)

    def arguments_in(self, project: str) -> dict[str, str]:
        if "file_path" not in self.arguments:
            return self.arguments
        return self.arguments | {"file_path": f"{project}/{self.arguments['file_path']}"}


@dataclass(frozen=True)
class Spawn:
    roles: tuple[Role, ...]
    waits: bool = True  # Else the next step is taken while they work.
    dawdles: bool = False  # Its turn goes on until they have ended, so it hears of answer and end at once.


@dataclass(frozen=True)
class Answer:
    text: str


@dataclass(frozen=True)
class Fail:
    """The API rejects this request, and any retry."""

    message: str


@dataclass(frozen=True)
class Resume:
    """A `SendMessage` to a finished child, which the guard should refuse."""

    role: str
    refusal: str


@dataclass(frozen=True)
class Hold:
    """The API keeps this agent waiting until that one has taken its last step."""

    role: str


@dataclass(frozen=True)
class Order:
    """The user runs `agenttop stop` on that agent, while this one waits for the API."""

    role: str
    after: str = MAIN  # The order waits until this agent has had a response.


@dataclass(frozen=True)
class Compact:
    """The user types `/compact`, and then `then`."""

    summary: str
    then: str


Step = Read | Use | Spawn | Answer | Fail | Resume | Hold | Order | Compact


@dataclass(frozen=True, kw_only=True)
class Role:
    name: str  # Its description, unique in a scene.
    type: str
    steps: tuple[Step, ...] = ()
    status: str = "done"
    why: str = ""  # Part of the reason that agenttop should give for that status.
    mentions: tuple[str, ...] = ()  # The files that its prompt names with an `@`.

    @property
    def prompt(self) -> str:
        """The API knows an agent by it."""
        mentions = [f"@{path}" for path in self.mentions]
        return " ".join([f"Play the part of [{self.name}].", *mentions])

    @property
    def answer(self) -> str | None:
        return next((step.text for step in reversed(self.steps) if isinstance(step, Answer)), None)

    def cast(self, above: tuple[Role, ...] = ()) -> Iterator[tuple[Role, tuple[Role, ...]]]:
        """It and all below it, each with its ancestors."""
        yield self, above
        for step in self.steps:
            for child in step.roles if isinstance(step, Spawn) else ():
                yield from child.cast((*above, self))


@dataclass(frozen=True, kw_only=True)
class Scene:
    name: str
    main: Role
    at_terminal: bool = False  # Where agents run in the background. Else under `claude -p`.
    auto: bool = False  # Ask `claude -p` for the mode that a terminal has by default.
    files: dict[str, str] = field(default_factory=dict)
    in_git: bool = False  # The files are committed to a new repository.
    prepare: tuple[tuple[str, ...], ...] = ()  # agenttop commands, run in the project first.
    families: dict[str, str] = field(default_factory=dict)  # Of each type's model.
    told: tuple[str, ...] = ()  # Words that must reach the main conversation's model.
    writes: tuple[str, ...] = ()  # The kinds of row and attachment that the scene is there to bring about.
    is_simulated_in_full: bool = True  # Else the shapes of its rows are not held against the simulator's.

    @property
    def hands_back(self) -> bool:
        return self.at_terminal or self.auto

    @property
    def roles(self) -> dict[str, Role]:
        return {role.name: role for role, _ in self.main.cast()}
