"""The functions of arrays, in folders by subject: argument checks, promotion and shapes."""
