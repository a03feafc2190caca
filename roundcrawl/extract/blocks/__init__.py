"""The extractor `blocks`: a page is cut into blocks, a model scores them, its structure mends the scores.

walk.py makes the outline, features.py and forest.py score it, structure.py decides, and writer.py writes what is left.
"""
