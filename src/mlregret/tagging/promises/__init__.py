"""What a promise rests on, the cut that keeps it, and the signs that it is at risk."""
