"""Checks of user data, one per module. Each raises ValueError or warns, and changes no data.

`table` calls the checks of X's columns, and `labels` those of text labels. The checks of numeric
values run after the design is built, since its column statistics locate the suspect columns.
"""
