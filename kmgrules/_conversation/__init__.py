"""One turn in, one answer out. The only owner of offers and of consent."""
