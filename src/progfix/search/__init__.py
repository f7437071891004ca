"""The order of candidates, the combining of edits, and which passing patch is accepted."""
