"""Ask a table questions: what can happen, what is best, and what happens on average.

These see all the data, so hidden information must be drawn only when it is revealed.
"""

from ._exploring.explore import Graph, explore
from ._moves import Move
from ._playing import Estimate
from ._simulate import simulate
from ._solving.solve import Solution, solve

__all__ = ["Estimate", "Graph", "Move", "Solution", "explore", "simulate", "solve"]
