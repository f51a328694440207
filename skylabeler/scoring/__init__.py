"""Splits by night or group, and metrics."""
