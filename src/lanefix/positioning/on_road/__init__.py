"""What a road map adds to a track that was made without it: the route, the lane and a better position."""
