"""Which branches can be merged now, and in which order."""
