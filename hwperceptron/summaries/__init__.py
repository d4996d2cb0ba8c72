"""Each kind of result in words, for the command line, for Python and for the top of a page.

The module of a result that prints itself has `headline(result)`, a sentence that takes no simulation,
and `lines(result)`.
"""
