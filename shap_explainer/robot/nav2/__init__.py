"""Nav2's goals as missions, by listening alone."""
