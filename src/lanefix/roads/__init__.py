"""Road maps, and the matching of positions to them."""
