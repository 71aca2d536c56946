"""Run an actor or a world on asyncio: the wall clock passes game time, and states run tasks."""

from ._clock import Clock, running

__all__ = ["Clock", "running"]
