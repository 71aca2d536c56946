"""What a callback's name means, what the callback is given, and the code that calls it."""
