"""Search under `phrase` that reads only a small part of the index.

**The algorithm** is MaxScore (Turtle and Flood), or for a fixed distance a prefix filter.

1. The query's phrases are sorted by cost per posting, which puts the rarest first.
2. Their postings are read in that order, and each adds the phrase's cost to a reference's *sum*.
3. A reference can share no more than its sum and the cost of the phrases that are still unread. To
   be within the limit, or to beat the k-th best so far, it needs a certain shared size. So reading
   stops once the unread phrases fall well short of that, and the commonest are never read.
4. The few references whose sums are high enough are *verified*: their own phrases are looked up
   among the query's, which gives the exact distance.

`steps.py` has these steps. `exact.py` and `budgeted.py` each build a search from them.
"""
