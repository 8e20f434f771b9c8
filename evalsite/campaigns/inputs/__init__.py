"""Models, data sets and campaign files, from their arrival to a draft that can run."""
