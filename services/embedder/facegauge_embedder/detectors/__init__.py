"""Face detectors that give five landmarks."""
