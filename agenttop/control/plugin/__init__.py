"""The plugin puts agenttop inside Claude Code: `/top`, `/agenttop:tune`, and stop orders that act at once.

`files/hooks/relay.js` runs in Claude Code and decides nothing. It hands an event to `agenttop relay` as JSON, and
carries out the answer. To act on one more event, add a hook there and a function to the table in `relay`.
"""
