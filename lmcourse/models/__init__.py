"""The language models. `base` is the contract that they keep, and `families` lists them."""
