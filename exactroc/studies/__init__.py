"""The two source texts, reproduced exactly: `thesis` and `guide`."""
