"""Drawing of plain arrays. matplotlib is imported only when something is drawn."""
