"""The one model of code: trees, scopes, names, calls, imports, splices and revisions."""
