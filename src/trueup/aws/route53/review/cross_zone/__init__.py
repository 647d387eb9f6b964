"""The order of changes that span zones, so that names answer throughout and no pointer dangles."""
