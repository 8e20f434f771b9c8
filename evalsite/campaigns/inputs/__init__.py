"""Models, data sets and campaign files, from their arrival to their use."""
