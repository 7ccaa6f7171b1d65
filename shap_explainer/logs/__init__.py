"""A robot's own logs, from bags or tables, as segments of driving."""
