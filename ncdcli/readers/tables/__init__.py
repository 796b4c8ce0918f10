"""Files with columns: their dialect, their header, and which column holds what."""
