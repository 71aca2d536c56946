"""Converting to and from `transitions` machines."""
