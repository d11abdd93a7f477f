"""Short ways to write ftrace packets as text protos, for perfetto_text.trace."""
from perfetto_text import quoted

CLONE_THREAD = 0x10000

# The slices of a trace, with the thread, process or CPU of each one's track.
SLICES = """SELECT s.ts, s.dur, s.name, s.depth, coalesce(thread.tid, process.pid, k.cpu)
            FROM slice s JOIN track k ON k.id = s.track_id
            LEFT JOIN thread ON thread.utid = k.utid LEFT JOIN process ON process.upid = k.upid ORDER BY s.id"""

# Likewise the counter values.
COUNTERS = """SELECT c.ts, k.name, c.value, coalesce(thread.tid, process.pid, k.cpu)
              FROM counter c JOIN track k ON k.id = c.track_id
              LEFT JOIN thread ON thread.utid = k.utid LEFT JOIN process ON process.upid = k.upid
              ORDER BY c.ts, k.name"""


def bundle(*parts, cpu=0):
    """One CPU's events, and any other fields of its bundle."""
    return f"packet {{ trusted_packet_sequence_id: 1 ftrace_events {{ cpu: {cpu} {' '.join(parts)} }} }}\n"


def event(ts, tid, payload):
    return f"event {{ timestamp: {ts} pid: {tid} {payload} }}"


def marker(ts, tid, text):
    return event(ts, tid, f"print {{ buf: {quoted(text if isinstance(text, bytes) else text.encode())} }}")


def switch(ts, prev, state, next):
    """Thread N is named tN."""
    return event(ts, prev, f'sched_switch {{ prev_comm: "t{prev}" prev_pid: {prev} prev_prio: 120 prev_state: {state}'
                           f' next_comm: "t{next}" next_pid: {next} next_prio: 110 }}')


def waking(ts, waker, tid):
    return event(ts, waker, f'sched_waking {{ comm: "t{tid}" pid: {tid} }}')


def new_task(ts, creator, tid, name, flags=0):
    return event(ts, creator, f'task_newtask {{ pid: {tid} comm: "{name}" clone_flags: {flags} }}')


def kernel(release="6.1.0", machine="x86_64"):
    return f'packet {{ system_info {{ utsname {{ sysname: "Linux" release: "{release}" machine: "{machine}" }} }} }}\n'


def kernel_symbols(*names):
    """Clears the bundles' sequence, and interns the names from 1."""
    entries = " ".join(f'kernel_symbols {{ iid: {iid} str: "{name}" }}' for iid, name in enumerate(names, 1))
    return f"packet {{ trusted_packet_sequence_id: 1 sequence_flags: 1 interned_data {{ {entries} }} }}\n"


def args_of(db, table, where="1"):
    """The args of each chosen row, as a dictionary."""
    sql = "SELECT key, coalesce(int_value, string_value, real_value) FROM args WHERE arg_set_id = ?"
    return [dict(db.rows(sql, [arg_set]))
            for arg_set in db.column(f"SELECT arg_set_id FROM {table} WHERE {where} ORDER BY id")]
