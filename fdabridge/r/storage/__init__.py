"""Our objects whole, as plain R data: the state that lies behind what R sees of them."""

from fdabridge.r.storage.classes import Unstored, is_estimator
from fdabridge.r.storage.decoding import Decoder
from fdabridge.r.storage.encoding import Encoder
from fdabridge.r.storage.sharing import digest

__all__ = ["Decoder", "Encoder", "Unstored", "digest", "is_estimator"]
