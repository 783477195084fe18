"""Trails, entities and pages in; topics and URL patterns out."""
