"""The window: a thin shell over the project's operations."""
