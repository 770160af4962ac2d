"""The analyzer: agreement between datasets, verdicts and FID."""
