"""The validity grid: study designs by statistics, compared with the simulation's truth."""
