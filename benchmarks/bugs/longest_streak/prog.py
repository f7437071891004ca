def longest_streak(results):
    best = 0
    streak = 0
    for result in results:
        if result == "W":
            streak += 1
            best = max(best, streak)
    return best
