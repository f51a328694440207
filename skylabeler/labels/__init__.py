"""Votes, the merge and agreement."""
