"""Readers of tabular input files: CSV, workbooks, JSON Lines and Parquet."""
