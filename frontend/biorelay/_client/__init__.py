"""The Python interface: `Client`, its blocking twin, and their generated methods."""
