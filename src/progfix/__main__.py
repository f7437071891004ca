"""`python -m progfix`."""

from progfix.cli import main

if __name__ == "__main__":
    main()
