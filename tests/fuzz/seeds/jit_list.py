import struct


def seeds():
    """Mappings of each kind, and then lists of two entries in the 64-bit layout."""
    yield (b"1000-2000 r-xp 00001000 fe:01 12    /lib/lib art.so (deleted)\n"
           b"2000-3000 r--p 00000000 fe:01 13    /app/base.apk\n"
           b"3000-4000 r--p 00000000 00:00 0     [anon:dalvik-b.dex extracted in memory from /app/base.apk!b.dex]\n"
           b"4000-5000 rwxp 00000000 00:00 0\n")
    for magic in b"", b"Android1", b"Android2":
        descriptor = struct.pack("<IIQQ8s4IQ8x", 1, 1, 64, 64, magic, 0, 56, 48, 4, 9)
        entries = struct.pack("<5QI4x", 112, 0, 160, 4, 9, 0) + struct.pack("<5QI4x", 0, 64, 164, 4, 8, 2)
        yield descriptor + entries + b"new!old!" + bytes(64)
