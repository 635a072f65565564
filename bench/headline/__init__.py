"""`make bench`: the headline jobs, each beside its peers and its floor, in one run."""
