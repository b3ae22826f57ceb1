"""Puts Elbowroom into the configuration of agent hosts, takes it out again, and tries it."""
