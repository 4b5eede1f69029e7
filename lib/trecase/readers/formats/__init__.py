"""One importer for each kind of count file. Each takes `Source`s and writes to their ledger."""
