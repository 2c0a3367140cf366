"""This adds what Claude Code's rows hold beyond the simulator's plain ones, among the fields that agenttop reads."""

from __future__ import annotations

from agenttop.demo.setup_text import Json


def in_full(row: Json) -> Json:
    """Return the row with the fields that Claude Code adds to its kind."""
    attachment = row.get("attachment", {})
    if row["type"] == "user":
        return _user(row)
    if row.get("subtype") == "compact_boundary":
        return row | {"content": "Conversation compacted", "isMeta": False}
    if attachment.get("type") == "queued_command":
        return row | {
            "attachment": attachment | {"origin": {"kind": "peer"}},
            "rendered": [{"content": attachment["prompt"]}],
        }
    if came := attachment.get("came"):
        return row | {"attachment": attachment | {"came": came | {"usage": full_usage(came["usage"])}}}
    return row


def full_usage(usage: Json) -> Json:
    return {
        **{key: count for key, count in usage.items() if key.endswith("_tokens")},
        "output_tokens_details": {"thinking_tokens": 0},
        "server_tool_use": {"web_search_requests": 0, "web_fetch_requests": 0},
        "service_tier": "standard",
        "cache_creation": {"ephemeral_1h_input_tokens": 0, "ephemeral_5m_input_tokens": 0, **usage["cache_creation"]},
        "inference_geo": "",
        "iterations": [],
        "speed": "standard",
        "fallback_credit": None,
    }


def _user(row: Json) -> Json:
    content = row["message"]["content"]
    if isinstance(content, str):
        if content.startswith("<task-notification>"):
            return row | {"origin": {"kind": "task-notification"}}
        return row
    (result,) = content
    if result["is_error"]:
        return row | {"toolUseResult": f"Error: {result['content']}"}
    details = row.get("toolUseResult", {})
    if "agentId" not in details:
        return row
    blocks = [{"type": "text", "text": result["content"]}]
    more = {"isAsync": True} if details["status"] == "async_launched" else {"content": blocks}
    return row | {
        "message": row["message"] | {"content": [result | {"content": blocks}]},
        "toolUseResult": details | more,
    }
