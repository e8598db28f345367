"""Mitsuba 3 XML scenes, translated to the tables of our own format as Mitsuba 3.9.1 means them."""

from .scenes import read_mitsuba

__all__ = ["read_mitsuba"]
