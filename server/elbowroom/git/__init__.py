"""The only code that runs git or reads its files. Nothing here changes a watched repository."""
