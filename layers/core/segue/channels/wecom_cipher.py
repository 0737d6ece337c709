"""WeCom's callbacks are signed with a token and encrypted with AES-256-CBC.

The plain text is 16 random bytes, the message's length in 4 bytes, the message, the company's id, and padding to a
multiple of 32 bytes.
"""

import base64
import hashlib
from collections.abc import Mapping

from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes

from segue.channels.verify import require_equal
from segue.contracts.errors import Unauthorized


def verify(token: str, query: Mapping[str, str], encrypted: str) -> None:
    """Raises Unauthorized."""
    signed = "".join(sorted([token, query.get("timestamp", ""), query.get("nonce", ""), encrypted]))
    expected = hashlib.sha1(signed.encode(errors="replace")).hexdigest()
    require_equal(
        query.get("msg_signature", ""), expected, "msg_signature: it was not made with this stack's WeCom token"
    )


def decrypt(aes_key: str, corp_id: str, encrypted: str) -> str:
    """Call `verify` first. Raises Unauthorized if the message is for another key or another company."""
    key = base64.b64decode(aes_key + "=")
    decryptor = Cipher(algorithms.AES(key), modes.CBC(key[:16])).decryptor()
    try:
        padded = decryptor.update(base64.b64decode(encrypted)) + decryptor.finalize()
    except ValueError:
        padded = b""
    plain = padded[: -padded[-1]] if padded else b""
    end = 20 + int.from_bytes(plain[16:20], "big")
    if plain[end:] != corp_id.encode():
        raise Unauthorized("the message cannot be decrypted with this stack's WeCom aes_key and corp_id")
    return plain[20:end].decode(errors="replace")
