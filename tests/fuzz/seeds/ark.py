from ark_files import BRIDGE, DYNAMIC_KEY, LAYOUTS, SUSPENDED, Profile


def seeds():
    for layout in LAYOUTS:
        profile = Profile(layout).module(0x1000, 7, "/app.abc").sample(5, [BRIDGE, (0x1000, 90), (0x2000, 120)])
        yield profile.module(0x2000, 8, "/app.hap!/lib.abc").sample(6, [(DYNAMIC_KEY, 0), (9, 9)], SUSPENDED).data
