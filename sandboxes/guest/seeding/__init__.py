"""The seeding context, and the builders that the classes in resources/ share or import on demand."""
