"""What a space remembers: its timeline, knowledge and shared memory."""
