"""Jobs on a user's own labels: training a labeler on them, and scoring labelers."""
