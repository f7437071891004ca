"""The user's source files: their syntax and scopes, diffs of them, and their history in git."""
