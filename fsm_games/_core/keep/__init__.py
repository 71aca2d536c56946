"""Copying and restoring the attributes of users' mutable objects."""
