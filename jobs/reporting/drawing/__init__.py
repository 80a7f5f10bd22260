"""Drawings of diagrams: laying them out, relaxing them, and adding a curve to one."""
