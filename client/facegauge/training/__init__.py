"""The training study: one recipe, many training sets, one comparison.

Start at `api`. Nothing is imported here, so that recipes and reports can be read without torch.
"""
