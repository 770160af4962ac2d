"""The report of a training study, drawn from its output folder alone. It needs no torch."""
