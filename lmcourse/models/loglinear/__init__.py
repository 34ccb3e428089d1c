"""The log-linear model. Read `model`, `templates` and `classes` for the ideas.

`features` lists what the templates find in a text, and `saving` stores it. `objective` is the loss,
which `cells`, `normalizer` and `plain` compute, and `minimize` lowers under the `penalties`.
"""
