"""A project and its own pytest suite, as a suite."""
