def spread(values):
    """The least value, the greatest, and the distance between them."""
    least = greatest = values[0]
    for value in values:
        if value > least:
            least = value
        if value > greatest:
            greatest = value
    return [least, greatest, greatest + least]
