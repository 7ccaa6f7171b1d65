"""Formulas: reading one, splitting it into terms, and the game of those terms."""
