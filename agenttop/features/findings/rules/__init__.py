"""Each rule looks for one kind of trouble in a run.

A rule is a function that takes a `RuleInput` and yields findings. A false alarm teaches people to ignore us, so each
rule errs towards silence.
"""
