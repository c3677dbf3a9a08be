"""Each verb, written once beside its result. No data model is imported here."""
