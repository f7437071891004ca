"""The code that runs in the user's interpreter (3.10 or later), on the standard library alone.

A worker is three processes. The *supervisor* is not confined and runs no user code; it outlives the
others to clean up. The *host* is confined and loads the suite. The *runner* is a fork of the host
that runs candidates, and is replaced whenever it dies. Without fork, host and runner are one.

Imports inside this package are relative, because workers load it under another name.
"""
