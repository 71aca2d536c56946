"""One step: which rows an event fires, what they exit and enter, and the rollback."""
