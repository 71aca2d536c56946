"""Table files, saves, recordings, and conversion to and from stock `transitions`."""
