"""The language models: one contract in `base`, and a file for each family."""
