"""Operations that cross sources. They call the others over the bus, and so share their merging, cache and quota."""
