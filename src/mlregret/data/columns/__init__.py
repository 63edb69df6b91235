"""What a table's columns hold: numbers, categories, text, dates or vectors."""
