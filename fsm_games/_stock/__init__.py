"""Converting to and from stock `transitions` machines."""
