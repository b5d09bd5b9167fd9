"""The local index: reading its folder, getting the providers' files, and building. Each source supplies its tables."""
