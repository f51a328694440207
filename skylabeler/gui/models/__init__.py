"""The Models workspace: compare, train, tune and restore."""
