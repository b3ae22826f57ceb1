"""Who is where, and whose work collides. Knows no protocol."""
