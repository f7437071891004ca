DIGITS = "0123456789abcdef"


def to_base(number, base):
    if number < base:
        return DIGITS[number]
    quotient, digit = divmod(base, number)
    return to_base(quotient, base) + DIGITS[digit]
