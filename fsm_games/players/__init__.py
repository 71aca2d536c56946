"""Turn a table into a game with seats: hidden hands, fair bots, and balance reports."""

from ._bots import random_bot, search_bot
from ._game import Game
from ._report import Report
from ._rl import to_pettingzoo

__all__ = ["Game", "Report", "random_bot", "search_bot", "to_pettingzoo"]
