"""Where images are kept: folders, archives and record files, all read in place."""
