"""Holds an agent by not answering Claude Code. The guard does so before a call, and the plugin before a request.

`facts` finds out whom a hold concerns, `waiting` is the wait itself, and `turns` spaces out the release after a limit.
A held agent keeps one process, so none of these imports the session reader into it.
"""
