"""From bytes to sentences to a vocabulary to a corpus."""
