"""The largest inputs that progfix takes. docs/safety.md lists them for users."""

PROGRAM_BYTES = 2 << 20
PROGRAM_LINES = 50_000
CASE_FILE_BYTES = 256 << 20
CASE_CHARACTERS = 16 << 20
CASE_DEPTH = 100
INTEGER_DIGITS = 100_000  # the time to read one grows with the square
MOST_CHANGED_FILES = 24  # a wider change says little of any one line, and takes long to compare
