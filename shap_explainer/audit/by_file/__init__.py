"""The first step: each file's records go into the index, and its seals are followed."""
