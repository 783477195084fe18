"""Tasks, and the records and tables that the stages exchange."""
