"""One writer a format, of trajectories or of routes. `lanefix.formats.output` chooses among them."""
