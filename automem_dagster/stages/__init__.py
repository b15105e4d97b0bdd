"""The stages of a night. Each is a plain function from a `Night` to the rows that it concludes."""
