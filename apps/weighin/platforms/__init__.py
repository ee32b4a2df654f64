"""Crowd platforms as data, and clients for outside services."""
