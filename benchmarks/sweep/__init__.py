"""Every public function that computes, timed beside its peers."""
