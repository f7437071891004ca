groups, seats = map(int, input().split())
sizes = list(map(int, input().split()))
trips = 0
for size in sizes:
    trips += (size + seats) // seats
print(trips)
