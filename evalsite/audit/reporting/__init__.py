"""A campaign's report.

`gathering` reads its facts from the database. `document`, `rendering` and `spreadsheet`, with all that they import,
need neither a database nor a configured site, so that an audit can write the same report again.
"""
