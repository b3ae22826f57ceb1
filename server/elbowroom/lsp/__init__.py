"""The door for editors: the only code that knows LSP."""
