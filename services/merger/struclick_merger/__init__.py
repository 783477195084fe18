"""Merges the selected lists of each entity across sites, and publishes the answers."""
