"""The mutators, one module a family. Every module here is loaded."""
