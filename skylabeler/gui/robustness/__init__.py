"""The Robustness workspace, and the evidence behind a CNN model's answer."""
