"""Edits as data, with one matcher and one filler of holes. docs/templates.md has the form."""
