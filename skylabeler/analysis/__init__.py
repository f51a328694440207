"""Model comparison, occlusion tests and observable time."""
