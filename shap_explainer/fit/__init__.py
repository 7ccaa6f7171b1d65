"""Makes a model file from a table of past missions."""
