"""The commands: a thin shell over the project's operations."""
