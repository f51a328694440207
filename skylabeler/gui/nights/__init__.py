"""The Nights workspace, and following the camera live."""
