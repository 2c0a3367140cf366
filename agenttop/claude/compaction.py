"""Says what a compaction costs and leaves. The figures are medians of 17 real compactions."""

LEFT_TOKENS = 13_000  # The next request holds this many tokens more than the conversation's first.
SUMMARY_TOKENS = 5_000  # The model writes a summary of about 13,000 characters.
READ_AGAIN_TOKENS = 9_000  # The next 20 requests grow by this much more than usual, as files are read again.
