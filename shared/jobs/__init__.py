"""Work over many records, which goes on where it stopped: erasures, takedowns and the like."""
