"""The course as a static site: lessons, decks, guides and a reference, from stored outputs."""
