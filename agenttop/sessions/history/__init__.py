"""The history keeps each session's tokens after Claude Code has deleted its transcripts.

`records` says what is kept, and `file` where. `keeper` adds sessions as they are read, with the help of `merging`.
`catching_up` reads whatever the history lacks, and `recall` turns what was kept into sessions again.
"""
