"""What has changed between two studies of one patient."""
