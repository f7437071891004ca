"""What an order costs, in cents."""

FREE_SHIPPING_FROM = 5000
SHIPPING = 499


def subtotal(items):
    return sum(price * quantity for price, quantity in items)


def shipping(amount):
    if amount > FREE_SHIPPING_FROM:
        return 0
    return SHIPPING


def total(items, coupon=0):
    amount = max(subtotal(items) - coupon, 0)
    return amount + shipping(amount)
