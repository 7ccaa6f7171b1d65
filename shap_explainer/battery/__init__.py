"""Estimates of the battery. The audit checks their seals, and never repeats them."""
