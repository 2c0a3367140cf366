"""The guard is a hook that Claude Code runs before each tool call, and that can refuse the call.

A cap stops an agent in four steps. `hook` reads the call. `fresh_spending` finds out what the session has spent, from a
digest if that is safe. `caps_and_orders` compares that with the caps. `answers` tells Claude Code to end the agent, and
later tells the agent's parent why.

The usual call imports those four modules. Those that define a named tuple do not postpone their annotations, because
`typing` would compile each one at every start.
"""
