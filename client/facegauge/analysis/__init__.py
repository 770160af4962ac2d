"""Agreement, verdicts, estimates and FID, from results tables to the files of an output folder."""
