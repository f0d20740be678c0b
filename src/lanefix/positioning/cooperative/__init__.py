"""Vehicles and anchors improve each other through what their links read."""
