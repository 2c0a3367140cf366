"""Holds an agent by not answering Claude Code. Both the guard and the plugin do so before a tool call.

`facts` finds out whom a hold concerns, `waiting` is the wait itself, and `turns` spaces out the release after a limit.
A held agent keeps one process, so none of these imports the session reader into it.
"""
