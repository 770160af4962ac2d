"""One module for each command, with a Typer named `app`.

All of them are imported for `--help`, so each imports its heavy libraries inside its function.
"""
