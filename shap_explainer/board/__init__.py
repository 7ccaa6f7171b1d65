"""The operator's live page: what is known of each robot, and the server that shows it."""
