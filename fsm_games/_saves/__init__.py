"""Saves, recordings, and the typed values in them."""
