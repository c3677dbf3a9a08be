"""The protocols that join verbs to data models, and the nouns that all of them share."""
