from shop import settings
from shop.pricing import apply_discount, shipping_fee


def charge(gateway, order):
    subtotal = sum(item.cents * item.quantity for item in order.items)
    subtotal = apply_discount(subtotal, order.coupon_percent)
    return gateway.charge(settings.GATEWAY_API_KEY, cents=subtotal + shipping_fee(subtotal))
