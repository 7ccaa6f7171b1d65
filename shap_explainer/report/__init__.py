"""Shows what an audit found: as text, as a page, and as a table."""
