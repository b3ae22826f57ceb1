"""HTTP on loopback, for browsers and sandboxes."""
