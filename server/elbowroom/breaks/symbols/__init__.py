"""What a source file defines and uses, and what its names mean. Knows no git."""
