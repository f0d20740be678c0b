"""Monte Carlo experiments. Each is a module here, named in `catalogue`, whose `run(seed)` returns a `Study`."""
