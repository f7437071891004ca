"""Turn exceptions and warnings, with the live objects around them, into plain records."""
