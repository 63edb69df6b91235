"""Data sets: downloading, reading, generating and splitting them."""
