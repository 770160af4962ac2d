"""The study runner: many models on many datasets. Running it again is the resume."""
