"""A file becomes a Frame."""
