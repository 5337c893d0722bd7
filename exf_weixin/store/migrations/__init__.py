"""The tables, as numbered migrations. A released migration is never edited: add another."""
