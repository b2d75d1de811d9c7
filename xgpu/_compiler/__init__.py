"""From views and expressions to launches: element types, templates and the linker."""
