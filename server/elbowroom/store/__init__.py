"""The only code that opens SQLite, and the files that live beside the database."""
