"""Repair Python programs from their tests."""
