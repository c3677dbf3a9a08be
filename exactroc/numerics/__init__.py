"""Tails, logs, roots and certified comparison. Nothing here knows what a test is."""
