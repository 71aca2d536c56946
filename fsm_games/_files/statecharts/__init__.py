"""XState and SCXML files: read as tables, and written from them."""
