"""A robot's own logs, from bags or tables, as stretches of driving."""
