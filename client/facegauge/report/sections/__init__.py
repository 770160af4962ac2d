"""One module for each section of a study's report. Each yields its blocks, or none if it has no data."""
