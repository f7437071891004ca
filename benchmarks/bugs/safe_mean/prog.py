def mean_reading(readings):
    """The mean of the readings that were taken, or 0 if there are none."""
    taken = [each for each in readings if each]
    if not taken:
        return 0
    return sum(taken) / len(taken)
