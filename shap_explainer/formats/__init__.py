"""Each stored version's definitions and rules. A released version is never edited."""
