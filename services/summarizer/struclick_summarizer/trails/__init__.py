"""Readers that turn tables, access logs and GA4 exports into trails."""
