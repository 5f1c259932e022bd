"""The tables, figures and verdict of one data set, made from its fitted scores alone."""
