"""The one page that shows a game: as a file for `analyse`, and from the server of `play`."""
