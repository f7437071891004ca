"""Which passing patch is right, how sure that is, and whether to propose it."""
