"""From observed runs to a ranking of lines and a progress vector."""
