"""Reading and writing tables and text, as people and spreadsheets save them."""
