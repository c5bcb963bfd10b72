"""The default test behind other libraries' interfaces. Import the module for the library."""
