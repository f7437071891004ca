def word_counts(text):
    counts = {}
    for word in text.split():
        key = word.strip(".,")
        counts[key] = counts.get(key, 0) + 1
    return counts
