"""Runs first in every Python process of a run."""

import os

import _rulemend_refusals

_rulemend_refusals.watch()
if _rulemend_refusals.IS_CONFINED:
    import _rulemend_stand_ins

    _rulemend_stand_ins.install(os.environ.get("USER", "user"))
