"""Checks of other people's decisions and simulations against the exact ones."""
