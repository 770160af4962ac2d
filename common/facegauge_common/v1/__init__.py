"""Stubs generated from protos/facegauge/v1 by `make protos`."""
