"""The door for hosts' hooks. It runs on every edit, so it imports little and as late as it can."""
