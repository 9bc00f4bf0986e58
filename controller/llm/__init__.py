"""Model providers, behind one metered tool loop."""
