def minutes(walk, wait, ride, delay):
    to_station = 12 * walk
    platform = to_station + wait
    on_train = 2 * ride
    late = on_train - delay
    one_way = platform + late
    both_ways = 2 * one_way
    return both_ways
