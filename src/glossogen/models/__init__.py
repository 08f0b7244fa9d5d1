"""Events, and the plain values that they carry."""
