"""One module for each command. They import anything heavy only when run, so that `airlock` starts at once."""
