"""Machines, actors and worlds, with the queue and the clock that they run on."""
