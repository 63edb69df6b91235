"""How a file gives its labels: as columns or as tags, and with which rules."""
