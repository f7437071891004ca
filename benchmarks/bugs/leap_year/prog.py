def is_leap(year):
    if year % 100 == 0:
        return year % 40 == 0
    return year % 4 == 0
