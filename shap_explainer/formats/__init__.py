"""The stored formats: their messages, and how the records of each read as today's."""
