"""The guard is a hook that Claude Code runs before each tool call, and that can refuse the call.

A cap is a limit in dollars. It is an option on the hook's command line, which `model/guard.py` parses. No process is
killed: an agent past a cap ends at its next tool call, in four steps.

1. `hook` reads the call.
2. `fresh_spending` finds out what the session has spent. If that is safe it uses the digest, a small file that holds
   the figures from the last reading of the session.
3. `caps_and_orders` compares that with the caps.
4. `answers` tells Claude Code to end the agent, and later tells the main conversation why.

The main conversation is never ended. It is only kept from starting or waking agents.

The usual call imports those four modules. Those that define a named tuple do not postpone their annotations, because
`typing` would compile each one at every start.
"""
