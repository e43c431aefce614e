"""MadGraph looks for plugins in the package of this name on PYTHONPATH."""
