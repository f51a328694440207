"""The Review workspace: votes side by side, agreement, and labels worth a second look."""
