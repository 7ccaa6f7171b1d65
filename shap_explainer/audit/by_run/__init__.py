"""The checks that need all files of a run, or several runs."""
