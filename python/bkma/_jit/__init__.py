"""Turns users' operators into kernels, just in time. docs/architecture.md describes the stages."""
