"""Solvers for any discrete POMDP."""
