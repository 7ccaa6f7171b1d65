"""From one verdict to the next: what to change, and what the battery has shown of itself."""
