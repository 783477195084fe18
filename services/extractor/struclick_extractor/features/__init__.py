"""Features of the candidate nodes on a pattern's sample pages."""
