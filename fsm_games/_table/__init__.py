"""Tables as frozen values, and their checks. This layer imports the standard library alone."""
