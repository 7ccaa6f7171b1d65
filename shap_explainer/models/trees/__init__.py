"""Sums of trees: each library's file, the forest that they share, and its game."""
