"""The built-in model of languages, which `scripts/build_languages.py` makes.

Each word is coded by itself, by every language that is written in its script. The language that
codes a text's words in fewest bits wins.
"""
