"""A program and its case file, as a suite."""
