"""The manual: its links, and the commands of its guides."""
