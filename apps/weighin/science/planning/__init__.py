"""Simulates whole studies, to see what each size can show. Start at `power.simulate_grid`."""
