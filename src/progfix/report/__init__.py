"""Results as diffs, terminal text, JSON, HTML and plots."""
