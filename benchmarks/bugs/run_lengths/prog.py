def run_lengths(text):
    runs = []
    for letter in text:
        if runs and runs[0][0] == letter:
            runs[-1] = (letter, runs[-1][1] + 1)
        else:
            runs.append((letter, 1))
    return runs
