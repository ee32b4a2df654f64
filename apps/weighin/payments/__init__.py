"""Reconciliation with the crowd platform, and paying people."""
