"""This module knows the sentence in which Claude Code says that a subscription's limit has been reached."""

# As in "You've hit your 5-hour limit · resets 2:30pm (UTC)". A weekly limit names a day too.
LIMIT_REACHED = (
    r"You've hit your [\w -]{0,30}limit"
    r"(?: · resets (?P<reset>(?P<time>(?:\w{3} \d\d?,? (?:at )?)?[\d:]{1,5}[ap]m)(?: \([\w/+-]{1,40}\))?))?"
)
