"""What a save holds by name: classes, constants, functions and pictures. Nothing is imported."""
