"""Repair many bugs, on this machine or on a Dask cluster."""
