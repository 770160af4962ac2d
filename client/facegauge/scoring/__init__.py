"""Calls the scorer with NumPy arrays, and gives back typed records. The scorer may be embedded or remote."""
