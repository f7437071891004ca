def invoice(price, quantity, discount=0, shipping=5):
    goods = price * quantity
    saving = goods * discount / 100
    net = goods + saving
    total = net + shipping
    return round(total, 2)
