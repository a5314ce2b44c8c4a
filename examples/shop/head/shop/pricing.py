"""Prices of goods and delivery."""

FREE_SHIPPING_FROM = 5000


def shipping_fee(subtotal, express=False):
    """The fee as the cart page shows it."""
    if express:
        return 12.99
    if subtotal >= FREE_SHIPPING_FROM:
        return 0
    return 4.99


def apply_discount(subtotal, percent):
    return subtotal - subtotal * percent // 100
