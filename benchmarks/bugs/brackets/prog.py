import sys

for line in sys.stdin.read().split():
    depth = 0
    for mark in line:
        depth += 1 if mark == "(" else -1
        if depth < 0:
            continue
    print("Yes" if depth == 0 else "No")
