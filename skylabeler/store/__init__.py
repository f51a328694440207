"""Databases, migrations, model files and CSV exchange."""
