"""This module gives the rows that record the set-up of a simulated agent, and its size."""

from __future__ import annotations

from hashlib import sha256

import orjson

from agenttop.demo import setup_text
from agenttop.demo.setup_text import Json
from agenttop.model.record import Record

CHARACTERS_A_TOKEN = 4


class SimulatedSetup(Record, frozen=True, kw_only=True):
    """A set-up is what an agent of one type is given before its prompt."""

    tools: tuple[str, ...]
    system: str
    instructions: str  # CLAUDE.md.

    @property
    def tool_tokens(self) -> int:
        return len(orjson.dumps(setup_text.tools_named(self.tools))) // CHARACTERS_A_TOKEN

    @property
    def system_tokens(self) -> int:
        return len(self.system) // CHARACTERS_A_TOKEN

    def shape(self) -> Json:
        """Return the fields of an `api-request-shape` row."""
        shape = {"system": [{"type": "text", "text": self.system}], "tools": setup_text.tools_named(self.tools)}
        return {"shapeHash": sha256(orjson.dumps(shape)).hexdigest(), "shape": shape}

    def attachments(self, folder: str) -> list[tuple[Json, str]]:
        """Return each attachment with the text that the model is shown."""
        skills = setup_text.skill_listing()
        return [
            *([(skills, skills["content"])] if "Skill" in self.tools else []),
            (setup_text.instructions(folder, self.instructions), self.instructions),
        ]
