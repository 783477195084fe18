"""Topic discovery from trails (the paper's Table 1)."""
