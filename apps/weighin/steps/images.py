"""Images in a study's texts. Each gets an address that follows from its content."""

import re
from collections.abc import Callable
from hashlib import sha256
from pathlib import PurePath

IMAGE_TYPES = {
    ".png": "image/png",
    ".jpg": "image/jpeg",
    ".jpeg": "image/jpeg",
    ".gif": "image/gif",
    ".webp": "image/webp",
}
MAX_IMAGE_BYTES = 2_000_000
ADDRESS = re.compile(r"/images/[0-9a-f]{64}\.[a-z]{3,4}")
_SIGNATURES = (b"\x89PNG", b"\xff\xd8\xff", b"GIF8", b"RIFF")
_LOCAL_IMAGE = re.compile(r"!\[([^\[\]]*)\]\(([^()/:\n\"]{1,200})\)")


def fingerprint(content: bytes) -> str:
    return sha256(content).hexdigest()


def with_addresses(text: str, read: Callable[[str], bytes]) -> str:
    """So a replaced image makes a new version, and people under way keep the one they began."""

    def address(image: re.Match[str]) -> str:
        description, name = image[1], image[2].strip()
        suffix = PurePath(name).suffix.lower()
        if not description.strip():
            raise ValueError(f"Describe “{name}” between the square brackets, for screen readers.")
        if suffix not in IMAGE_TYPES or not (content := read(name)).startswith(_SIGNATURES):
            raise ValueError(f"“{name}” is not a PNG, JPEG, GIF or WebP image. Save it as one.")
        if len(content) > MAX_IMAGE_BYTES:
            raise ValueError(f"“{name}” is over {MAX_IMAGE_BYTES / 1e6:g} MB. Make it smaller.")
        return f"![{description}](/images/{fingerprint(content)}{suffix})"

    return _LOCAL_IMAGE.sub(address, text)
