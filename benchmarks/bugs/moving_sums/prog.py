def moving_sums(values, width):
    if width < 1:
        raise ValueError("width must be at least 1")
    sums = []
    for start in range(len(values) - width):
        sums.append(sum(values[start:start + width]))
    return sums
