"""The worker for a pytest project. Besides the standard library it uses the project's own pytest."""
