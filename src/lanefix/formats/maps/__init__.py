"""One reader for each format of road map. `reading` is the way in, and `content` says what comes out."""
