"""``basisfd``, of all seven types, and of an eighth that old versions of fda had."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from fdabridge._utils.checks import FloatArray, check_count
from fdabridge.r.mapping.dispatch import reads, writes
from fdabridge.r.mapping.fields import Fields, optional, string, text
from fdabridge.r.mapping.format1 import untied_clock
from fdabridge.r.mapping.notes import axis_note, note, noted, tied_clock
from fdabridge.r.objects import CentredMonomial
from fdabridge.r.origins import origin_as
from fdabridge.r.tree import Value, Vector, character, named_list, numeric
from fdabridge.spaces import (
    Basis,
    BSpline,
    Constant,
    Exponential,
    Fourier,
    Grid,
    Monomial,
    Polygonal,
    Power,
    Space,
)

# fda's constructor accepts these spellings, and older versions stored them.
_SPELLINGS = {
    "bspline": ("bspline", "spline", "bsp"),
    "fourier": ("fourier", "fou"),
    "const": ("const", "constant", "con"),
    "expon": ("expon", "exponential", "exp"),
    "monom": ("monom", "monomial", "mon"),
    "polynom": ("polynom", "polynomial"),
    "power": ("power", "pow"),
    "polygonal": ("polygonal", "polygon", "polyg"),
}
_TYPES = {spelling: kind for kind, spellings in _SPELLINGS.items() for spelling in spellings}


@reads("basisfd")
def read_basis(value: Value) -> Basis:
    """Turn a ``basisfd`` into a basis."""
    fields = Fields(value, "basisfd")
    kind = _TYPES.get((string(fields["type"]) or "").lower())
    if kind is None:
        raise fields.error(f"its type is {string(fields['type'])!r}, not one of {list(_SPELLINGS)}")
    count = fields.count("nbasis")
    drop = [check_count(index, "An entry of $dropind") - 1 for index in fields.vector("dropind")]
    basis = _build(kind, fields.vector("rangeval"), count, fields.vector("params"), drop)
    if basis.n_basis != count:
        raise fields.error(f"$nbasis is {count}, but its type and $params make {basis.n_basis}")
    # A range of dates loses its class in fda, but the knots keep theirs.
    points = fields["rangeval"], fields["params"]
    clock = tied_clock(note(fields.value, "axis"), basis.domain, points)
    return basis.with_clock(clock or untied_clock(fields.value, np.array(basis.domain)))


def _build(
    kind: str, domain: FloatArray, count: int, params: FloatArray, drop: Sequence[int]
) -> Basis:
    match kind:
        case "bspline":
            return BSpline(domain, order=count - len(params), knots=params, drop=drop)
        case "fourier":
            return Fourier(domain, count, params if params.size else None, drop=drop)
        case "const":
            return Constant(domain)
        case "expon":
            return Exponential(domain, params, drop=drop)
        case "monom":
            return Monomial(domain, exponents=params, drop=drop)
        case "polynom":
            return CentredMonomial(domain, count, params.sum(), drop=drop)
        case "power":
            return Power(domain, params, drop=drop)
    return Polygonal(domain, params, drop=drop)


def _describe(basis: Basis) -> tuple[str, Any, list[str]]:
    """Return R's type, params and names of the functions."""

    def numbered(stem: str, first: int) -> list[str]:
        return [f"{stem}{index + first}" for index in range(basis.n_basis)]

    match basis:
        case Polygonal():
            return "polygonal", basis.nodes, numbered("polygon", 1)
        case BSpline():
            return "bspline", basis.knots, numbered(f"bspl{basis.order}.", 1)
        case Fourier():
            waves = range(1, basis.n_basis // 2 + 1)
            names = [f"{wave}{j}" for j in waves for wave in ("sin", "cos")]
            return "fourier", basis.period, ["const", *names]
        case Constant():
            return "const", 0, ["const"]
        case Monomial():
            return "monom", basis.exponents, numbered("monomial", 0)
        case CentredMonomial():
            return "polynom", basis.centre, numbered("polynom", 0)
        case Power():
            return "power", basis.exponents, numbered("power", 0)
        case Exponential():
            return "expon", basis.rates, numbered("exp", 0)
    raise ValueError(f"R's fda has no basis like {basis!r}. Move the curves to a BSpline with .to.")


@writes(Basis)
def write_basis(basis: Basis) -> Vector:
    """Turn a basis into a ``basisfd``."""
    if origin := origin_as(basis, "basisfd"):
        return origin
    kind, params, names = _describe(basis)
    fields: dict[str, Value] = {
        # fda.usc finds the range by position, so the slot must be there.
        "call": None,
        "type": text(kind),
        "rangeval": numeric(basis.domain),
        "nbasis": numeric(basis.n_basis),
        "params": optional(params),
        "dropind": optional(np.add(basis.drop, 1)),
        "quadvals": None,
        "values": Vector("list", []),
        "basisvalues": Vector("list", []),
        "names": character(names),
    }
    axis = axis_note(basis.clock, basis.domain) if basis.clock else None
    return noted(named_list(fields, ["basisfd"]), axis=axis)


def carrier(space: Space) -> Basis:
    """Return a basis in which the same coefficients are the same functions.

    Curves on a grid are straight between its points, which is what hat functions draw.
    """
    if isinstance(space, Basis):
        return space
    if not isinstance(space, Grid) or space.size < 2:
        raise ValueError(f"R's fda holds functions on an interval, and none on {space!r}.")
    space.require_distinct("an R fd")
    return Polygonal(space.points).with_clock(space.clock)
