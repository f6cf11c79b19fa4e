"""Reading the text in images and scanned pages."""
