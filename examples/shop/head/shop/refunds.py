from shop.pricing import apply_coupon


def refund(gateway, order, item):
    cents = apply_coupon(item.cents * item.quantity, order.coupon_percent)
    return gateway.refund(order.charge_id, cents=cents)
