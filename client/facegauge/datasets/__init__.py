"""Reads datasets as they are distributed, and hands over encoded images and index arrays.

Start at `opening`. Nothing is imported here, so that `spec` stays light.
"""
