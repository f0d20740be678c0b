"""A contextual bandit that chooses time of arrival, time difference or signal strength for each link."""
