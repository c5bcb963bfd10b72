"""Tables in files, as people save them. Messages name the flags of the command line."""
