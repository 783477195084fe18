"""One pattern's pages in; wrappers and their items out."""
