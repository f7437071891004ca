"""The values that every part shares, and the protocols through which the parts meet."""
