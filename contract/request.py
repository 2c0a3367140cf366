"""A request to the Messages API, as far as the contract looks into it."""

from __future__ import annotations

import json
from collections.abc import Iterator

from contract.ledger import Json

_CHARACTERS_A_TOKEN = 4


class Request:
    def __init__(self, body: Json) -> None:
        self.body = body
        self.model: str = body["model"]
        self.tools: dict[str, Json] = {tool["name"]: tool for tool in body.get("tools", [])}
        heard = [
            block for turn in body["messages"] if turn["role"] != "assistant" for block in _blocks(turn["content"])
        ]
        self.results = {block["tool_use_id"]: _text(block) for block in heard if block["type"] == "tool_result"}
        self.addressed = "\n".join(block["text"] for block in heard if block["type"] == "text")
        self.heard = "\n".join([self.addressed, *self.results.values()])

    def takes(self, tool: str, argument: str) -> bool:
        return argument in self.tools.get(tool, {}).get("input_schema", {}).get("properties", {})

    @property
    def tokens(self) -> int:
        """Of what is not the model's own output."""
        loaded = [tool for tool in self.tools.values() if not tool.get("defer_loading")]
        system = "".join(map(_text, _blocks(self.body.get("system", []))))
        return (len(json.dumps(loaded)) + len(system) + len(self.heard)) // _CHARACTERS_A_TOKEN


def _blocks(content: str | list[Json]) -> Iterator[Json]:
    yield from [{"type": "text", "text": content}] if isinstance(content, str) else content


def _text(block: Json) -> str:
    return str(block.get("text") or "\n".join(map(_text, _blocks(block.get("content", [])))))
