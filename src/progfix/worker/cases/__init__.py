"""The worker's side of a case file."""
