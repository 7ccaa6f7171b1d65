"""Format 2. `rules` is for the audit, so that the node loads only what it writes."""
