"""The neural models.

Start at `bengio`, `recurrent` or `transformer`, each of which holds a family's formula, settings
and torch module, and then read the loop in `training`. They share `base`, `batching`, `layers`,
`output`, `optimizers` and `runtime`. `cache` builds on any of them, and `own`, `adapter` and
`inspection` serve your module.
"""
