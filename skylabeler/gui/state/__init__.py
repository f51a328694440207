"""What the window knows, without a widget in it."""
