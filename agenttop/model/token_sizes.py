"""These figures turn characters into tokens where no bill counts them. They are medians from real sessions."""

CHARACTERS_PER_TOKEN = 2.6  # This holds for an answer or a prompt, which is prose with names from code in it.
CHARACTERS_PER_JSON_TOKEN = 2.3  # This holds for a call's arguments.
FRAMING_TOKENS_PER_CALL = 70  # A call takes so many tokens beside its arguments.
