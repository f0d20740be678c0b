"""Ranges, bearings and Doppler shifts between vehicles and to anchors, usable without the estimator."""
