"""The sky on screen: stretch, cell overlay, the view and thumbnails."""
