"""From features to integers: the instances of templates, and the one matcher of conditions."""
