"""Checks of the datasets themselves: their identities, labels and lists, and their leakage."""
