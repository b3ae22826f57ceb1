"""Whether two sides merge. Knows no peer.

`compare` compares two sides. `three_way` judges their files one by one with `verdict`, and `trial`
corrects that where things have moved. `own_work` drops what was inherited, and `rewritten` finds
later bases among squashed and rebased `copies`. Where several bases could be right, the one with
the mildest outcome is used.
"""
