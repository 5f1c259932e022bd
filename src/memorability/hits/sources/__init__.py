"""One module a kind of data set, each with `load(dataset) -> Catalogue`."""
