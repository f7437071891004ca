"""Read case files, and make new inputs like those in them."""
