"""A model's description, as its file and its card both give it."""
