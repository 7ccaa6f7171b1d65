"""The third step: each record that counts is recomputed, and held to those that it names."""
