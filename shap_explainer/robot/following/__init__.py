"""Follows the running mission: whether it can still be finished, and what it has taught."""
