"""Each format of case file, read as records that have the keys of docs/cases.md."""
