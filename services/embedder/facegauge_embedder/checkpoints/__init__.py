"""Turns a card and a torch file into a network: strictly, and running no code unless the card asks for it."""
