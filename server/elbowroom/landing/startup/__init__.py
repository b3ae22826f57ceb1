"""Files that the test command's Python and Node load as they start. Elbowroom only copies them."""
