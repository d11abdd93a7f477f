"""The Ark sampler's files, and the names that come from panda files."""
import os
import zipfile

from archives import zipped
from ark_files import BRIDGE, DYNAMIC_KEY, FORMS, LAYOUTS, SUSPENDED, UNDECLARED, Panda, Profile
from harness import TestCase

APP, LIBRARY = 0x7f001000, 0x7f002000
CLASSES = {"LETSGLOBAL;": ["main"], "Lpkg/Foo;": ["bar", "baz"]}

STACKS = """
WITH RECURSIVE path(id, parent, text) AS (
  SELECT id, callsite_id, '' FROM sample
  UNION ALL
  SELECT path.id, c.parent_id, ' ' || coalesce(nullif(f.name, ''), m.name || '+' || f.rel_pc) || text
  FROM path JOIN stack_profile_callsite c ON c.id = path.parent JOIN stack_profile_frame f ON f.id = c.frame_id
  JOIN stack_profile_mapping m ON m.id = f.mapping)
SELECT ltrim(text) FROM path WHERE parent IS NULL ORDER BY id"""


class Records(TestCase):
    def test_every_layout_is_found_from_the_content(self):
        for layout in LAYOUTS:
            for padding in (0, 0xa5):
                with self.subTest(layout=layout, padding=padding):
                    profile = Profile(layout, padding).module(APP, 0xc0ffee, "/a.abc")
                    db = self.load(profile.sample(17, [(APP, 90), (APP, 80)]).sample(18, [(APP, 80)]).data)
                    self.assertEqual(db.column(STACKS), ["/a.abc+80 /a.abc+90", "/a.abc+80"])
                    self.assertEqual(db.value("SELECT str_value FROM metadata WHERE name = 'ark_layout'"), layout)
                    self.assertNotIn("warning", db.stderr)

    def test_samples_have_threads_and_statuses_but_no_times(self):
        profile = Profile().module(APP, 0xc0ffee, "/a.abc").sample(17, [(APP, 90)])
        db = self.load(profile.sample(18, [(APP, 90)], SUSPENDED).sample(0, [(APP, 90)], UNDECLARED).data)
        self.assertEqual(db.rows("SELECT ts, tid, is_idle, thread_status, weight FROM sample JOIN thread USING (utid) "
                                 "ORDER BY sample.id"),
                         [(None, 17, 0, "running", 1), (None, 18, 0, "suspended", 1), (None, 0, 0, "undeclared", 1)])
        self.assertEqual(db.rows("SELECT start_ts, end_ts FROM trace_bounds"), [(None, None)])
        self.assertEqual(db.rows("SELECT name, build_id FROM stack_profile_mapping"), [("/a.abc", "00c0ffee")])

    def test_a_module_may_follow_its_use_by_any_distance(self):
        profile = Profile("b64").module(APP, 1, "/a.abc").sample(1, [(LIBRARY, 70)])
        profile.data += Profile("b64").sample(1, [(APP, 80)]).data * 30000
        db = self.load(profile.module(LIBRARY, 2, "/late.abc").data)
        self.assertEqual(db.column(STACKS), ["/late.abc+70"] + ["/a.abc+80"] * 30000)

    def test_a_file_may_start_with_a_sample(self):
        db = self.load(Profile("c32").sample(10, [(APP, 70)]).module(APP, 1, "/a.abc").data)
        self.assertEqual(db.column(STACKS), ["/a.abc+70"])

    def test_the_first_module_with_a_key_stays(self):
        db = self.load(Profile().module(APP, 1, "/first").module(APP, 2, "/second").sample(1, [(APP, 70)]).data)
        self.assertEqual((db.column(STACKS), db.stat("ark_module_key_repeated")), (["/first+70"], 1))

    def test_special_frames_are_marked_and_unknown_modules_counted(self):
        frames = [BRIDGE, BRIDGE, (DYNAMIC_KEY, 5), (LIBRARY, 6), (APP, 7)]
        db = self.load(Profile("c64").module(APP, 1, "/a").sample(1, frames).data)
        self.assertEqual(db.column(STACKS), ["/a+7 [unknown]+6 [ark dynamic runtime]+5 System_Frame System_Frame"])
        self.assertEqual(db.column("SELECT name FROM stack_profile_frame WHERE type = 'bridge'"), ["System_Frame"])
        self.assertEqual(db.stat("ark_frames_without_module"), 1)

    def test_a_cut_record_does_not_mislead_about_the_layout(self):
        profile = Profile("a64").module(APP, 1, "/a").sample(1, [(APP, 3), (APP, 2), (APP, 1)])
        db = self.load(profile.sample(1, [(APP, 3), (APP, 2)]).data[:-1])
        self.assertEqual((db.column(STACKS), db.stat("trace_truncated")), (["/a+1 /a+2 /a+3"], 1))

    def test_what_follows_a_damaged_record_is_counted(self):
        rest = Profile().sample(1, [(APP, 4)] * 101).sample(1, [(APP, 5)]).data
        db = self.load(Profile().module(APP, 1, "/a").sample(1, [(APP, 3)] * 100).data + rest)
        self.assertEqual(db.column(STACKS), [" ".join(["/a+3"] * 100)])
        self.assertEqual((db.stat("ark_bytes_unreadable"), db.stat("ark_stacks_at_limit")), (len(rest), 1))

    def test_the_layout_can_be_forced(self):
        data = Profile("b64").module(APP, 1, "/a").sample(1, [(APP, 3)]).data
        self.assertEqual(self.load("--ark-layout", "B", data).stat("trace_truncated"), 0)
        self.assertEqual(self.load("--ark-layout", "a64", data).stat("trace_truncated"), 1)
        self.assertIn("--ark-layout takes", self.tr2sql("--ark-layout=d", "a", "b", status=2).stderr)


class Names(TestCase):
    def profile(self, panda, path, methods=("bar", "main"), checksum=None):
        frames = [(APP, panda.offsets.get(method, method)) for method in methods]
        return Profile().module(APP, checksum or panda.checksum, path).sample(1, frames).data

    def assert_named(self, db):
        self.assertEqual(db.column(STACKS), ["LETSGLOBAL::main Lpkg/Foo::bar"])

    def assert_unnamed(self, db, status):
        self.assertEqual(db.value("SELECT count(*) FROM stack_profile_frame WHERE name != ''"), 0)
        self.assertEqual(db.column("SELECT status FROM symbol_file"), [status])

    def test_each_form_of_header_is_read_whatever_its_version_says(self):
        for form in FORMS:
            for version in [known[0] for known in FORMS.values()]:
                with self.subTest(form=form, version=version):
                    panda = Panda(CLASSES, form=form, version=version)
                    self.assert_named(self.load(self.profile(panda, self.write(panda.data))))

    def test_a_class_index_belongs_to_the_methods_region(self):
        panda = Panda({"LETSGLOBAL;": ["main"]}, {"Lpkg/Foo;": ["bar"]})
        self.assert_named(self.load(self.profile(panda, self.write(panda.data))))

    def test_modified_utf8_becomes_utf8(self):
        panda = Panda({"Lcafé/日本;": ["\U0001f600", "a\0b"]})
        db = self.load(self.profile(panda, self.write(panda.data), ["\U0001f600", "a\0b"]))
        self.assertCountEqual(db.column("SELECT name FROM stack_profile_frame"),
                              ["Lcafé/日本::\U0001f600", "Lcafé/日本::a\0b"])

    def test_a_zip_gives_its_default_entry_or_the_one_named(self):
        panda, other = Panda(CLASSES), Panda({"LOther;": ["main"]})
        for method in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            default = self.write(zipped({"other.abc": other.data, "classes.abc": panda.data}, method))
            self.assert_named(self.load(self.profile(panda, default)))
            named = self.write(zipped({"classes.abc": other.data, "ets/modules.abc": panda.data}, method))
            self.assert_named(self.load(self.profile(panda, f"{named}!/ets/modules.abc")))

    def test_files_are_found_through_symfs_and_symbols(self):
        panda = Panda(CLASSES)
        self.write(panda.data, "root/data/app/main.abc")
        self.assert_named(self.load("--symfs", "root", self.profile(panda, "/data/app/main.abc")))
        self.write(Panda({"LOld;": ["main"]}).data, "root/a/main.abc")
        self.assert_named(self.load("--symbols", "root", self.profile(panda, "/elsewhere/main.abc")))
        self.assert_named(self.load("--symbols", "root", self.profile(panda, "/app.hap!/ets/main.abc")))
        self.assert_named(self.load("--symbols", "root", self.profile(panda, "/elsewhere/renamed.abc")))

    def test_symbolize_adds_the_names_later(self):
        panda = Panda(CLASSES)
        db = self.load(self.profile(panda, "/data/app/main.abc"))
        self.assert_unnamed(db, "not_found")
        self.tr2sql("symbolize", "--symbols", self.write(panda.data, "later/main.abc").parent, db.path)
        self.assert_named(self.open(db.path))

    def test_another_checksum_leaves_frames_unnamed_and_is_reported(self):
        panda = Panda(CLASSES)
        path = self.write(panda.data)
        db = self.load(self.profile(panda, path, checksum=panda.checksum ^ 1))
        self.assert_unnamed(db, "mismatch")
        self.assertIn(f"warning: {path} is not the build that was recorded", db.stderr)

    def test_an_offset_that_is_no_method_gets_no_name(self):
        panda = Panda(CLASSES)
        offsets = [0, 63, len(panda.data) - 4, 1 << 40]
        db = self.load(self.profile(panda, self.write(panda.data), offsets))
        self.assertEqual(db.value("SELECT count(*) FROM stack_profile_frame WHERE name != ''"), 0)

    def test_what_is_no_panda_file_is_not_used_and_cannot_hang(self):
        panda = Panda(CLASSES)
        os.mkfifo(self.folder / "fifo")
        huge = self.write(b"")
        os.truncate(huge, 1 << 40)
        for path in (self.write("text"), self.write(panda.data[:70]), self.folder / "fifo", huge):
            with self.subTest(path=path):
                self.assert_unnamed(self.load(self.profile(panda, path)), "unreadable")
