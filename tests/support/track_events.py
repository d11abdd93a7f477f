"""Short forms of the packets that tests of track events need most, as text for perfetto_text.trace."""


def packet(fields, ts=None, sequence=1):
    time = "" if ts is None else f"timestamp: {ts}"
    return f"packet {{ trusted_packet_sequence_id: {sequence} {time} {fields} }}\n"


def clear(fields="", sequence=1):
    return packet(f"sequence_flags: 1 {fields}", sequence=sequence)


def track(uuid, fields="", ts=None, sequence=1):
    return packet(f"track_descriptor {{ uuid: {uuid} {fields} }}", ts, sequence)


def thread(uuid, pid, tid, name="", **options):
    return track(uuid, f'thread {{ pid: {pid} tid: {tid} thread_name: "{name}" }}', **options)


def event(ts, fields, around="", sequence=1):
    return packet(f"track_event {{ {fields} }} {around}", ts, sequence)


def begin(ts, uuid, name, fields="", **options):
    return event(ts, f'type: TYPE_SLICE_BEGIN track_uuid: {uuid} name: "{name}" {fields}', **options)


def end(ts, uuid, fields="", **options):
    return event(ts, f"type: TYPE_SLICE_END track_uuid: {uuid} {fields}", **options)


def instant(ts, name, fields="", **options):
    return event(ts, f'type: TYPE_INSTANT name: "{name}" {fields}', **options)


def legacy(ts, phase, name, legacy_fields="", fields="", **options):
    return event(ts, f'name: "{name}" legacy_event {{ phase: {ord(phase)} {legacy_fields} }} {fields}', **options)


def snapshot(*readings, fields="", sequence=1):
    """Each reading is a clock's id and its value, and perhaps more fields."""
    clocks = " ".join(f"clocks {{ clock_id: {clock} timestamp: {value} {' '.join(more)} }}"
                      for clock, value, *more in readings)
    return packet(f"clock_snapshot {{ {clocks} {fields} }}", sequence=sequence)
