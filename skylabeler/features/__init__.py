"""A Frame becomes named numbers per cell, or CNN embeddings."""
