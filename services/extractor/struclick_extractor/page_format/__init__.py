"""Learning of the entity name wrapper and the page classifier."""
