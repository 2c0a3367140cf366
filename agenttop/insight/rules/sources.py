"""Answers with nothing behind them."""

RULES = ()
