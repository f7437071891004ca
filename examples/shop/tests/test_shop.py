from shop import subtotal, total


def test_subtotal():
    assert subtotal([(1200, 2), (350, 1)]) == 2750


def test_a_small_order_pays_for_shipping():
    assert total([(4999, 1)]) == 5498


def test_shipping_is_free_from_fifty():
    assert total([(2500, 2)]) == 5000


def test_a_large_order_ships_free():
    assert total([(3000, 3)]) == 9000


def test_a_coupon_can_bring_shipping_back():
    assert total([(2600, 2)], coupon=500) == 5199
