"""The files that say what a benchmark compares: pair lists, templates and galleries."""
