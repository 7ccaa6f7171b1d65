"""What the fields of each type of record must be, by the rules."""
