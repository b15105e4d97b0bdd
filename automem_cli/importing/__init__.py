"""Reading the files that `automem import` takes."""
