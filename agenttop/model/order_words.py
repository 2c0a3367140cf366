"""These are the words in which the guard and the plugin tell agents of a stop order. Hooks import them."""

REASON = "the user ordered this work to stop."
UNFINISHED = "Whatever they reported is unfinished. Do not start that work again unless the user asks."
ASK_THE_USER = "Start no other agent. Tell the user, and ask how to go on."

# The plugin puts this before an agent's report. The reader knows it in old transcripts too, so it must not change.
NOTICE = f"agenttop: {REASON} It is unfinished. Do not start it again unless the user asks."
