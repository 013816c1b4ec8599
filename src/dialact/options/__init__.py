"""Options, declared once for Python and the command line. Nothing here imports a heavy library."""
