"""Maps, copies, fills and the arrays that follow from their positions."""
