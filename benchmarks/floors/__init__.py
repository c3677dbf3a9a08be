"""What an expert would write in numpy for one job alone.

Each uses the symmetries of its own settings, checks no input, trusts floats at ties, and aims at
seven digits.
"""
