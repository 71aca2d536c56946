"""Many actors on one clock."""
