"""Lens model, blind solve, obstruction mask and cell grid."""
