"""How the rows are related: the designs, their plans, and the one choice between them."""
