def shipping(total):
    if total > 100:
        return 0
    return 5
