import struct


def seeds():
    """Two entries, in the 64-bit layout."""
    for magic in b"", b"Android1", b"Android2":
        descriptor = struct.pack("<IIQQ8s4IQ8x", 1, 1, 64, 64, magic, 0, 56, 48, 4, 9)
        entries = struct.pack("<5QI4x", 112, 0, 160, 4, 9, 0) + struct.pack("<5QI4x", 0, 64, 164, 4, 8, 2)
        yield descriptor + entries + b"new!old!" + bytes(64)
