"""Everything that changes the record by day. Each function is one transaction."""
