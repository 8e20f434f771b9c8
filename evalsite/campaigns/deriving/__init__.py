"""All that follows from a case's evidence. It needs no database, so an audit repeats it with the same code.

The functions are typed by the site's rows, and only read and set their attributes. An audit passes plain records
that have the same ones.
"""
