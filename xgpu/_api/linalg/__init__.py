"""The factorisations of the linear algebra extension, and what follows from them."""
