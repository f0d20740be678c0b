"""The hidden Markov model that finds the route behind a trace."""
