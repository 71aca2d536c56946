"""Users' values as JSON, and back."""
