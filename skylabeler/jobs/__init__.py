"""Any function in the background, with progress and cancel."""
