"""Names in the kernel and its modules, from kallsyms, vmlinux and .ko files."""
import os

import binaries
import perf_data
from perf_data import KERNEL_TEXT
from perf_dialects import Simpleperf

KERNEL, MODULE, MODULE_TEXT = "[kernel.kallsyms]", "/lib/modules/1.0/snd-pcm.ko", 0xffffffffc0000000
KALLSYMS = """ffffffff81000000 T _text
ffffffff81000100 t first
ffffffff81000200 T second
ffffffff81000280 r read_only
ffffffffc0000040 t play\t[snd_pcm]
ffffffffc0010000 t other\t[another]
ffffffffc0000000 t prepare\t[snd_pcm]"""


class KernelNames(binaries.TestCase):
    def trace(self, *offsets, slide=0, module=MODULE_TEXT, release="1.0", build_id=None):
        """Samples at these offsets in the kernel, and then one in a module."""
        recording = perf_data.Recording()
        recording.text_feature(4, release)
        if build_id:
            recording.build_id(KERNEL, bytes.fromhex(build_id), mode="kernel")
        recording.kernel_mmap(KERNEL_TEXT + slide)
        recording.kernel_mmap(module, 0x4000, MODULE)
        for ts, address in enumerate([KERNEL_TEXT + slide + offset for offset in offsets] + [module + 0x44], 1):
            recording.sample(ts, 10, [address])
        return self.write(recording.file())

    def test_kallsyms_names_the_kernel_and_modules(self):
        db = self.load("--kallsyms", self.write(KALLSYMS), self.trace(0x1ff, 0x200, 0x900000))
        self.assertEqual(self.names(db), ["first", "second", None, "play"])
        self.assertEqual(self.status(db, KERNEL), ("names", 0))
        self.assertEqual(db.column("SELECT DISTINCT is_kernel FROM function WHERE file IS NOT NULL"), [1])

    def test_kallsyms_as_an_editor_saves_it(self):
        for line_end in "\r\n\r\n", "\r":
            saved = f"\ufeff{KALLSYMS}\nnot a symbol\n".replace("\n", line_end)
            self.assertEqual(self.names(self.load("--kallsyms", self.write(saved), self.trace(0, 0x100))),
                             ["_text", "first", "play"])

    def test_kallsyms_in_utf_16_is_refused(self):
        wide = self.write(KALLSYMS.encode("utf-16"), "wide")
        run = self.tr2sql("--kallsyms", wide, self.trace(0), "out.db", status=1)
        self.assertIn("wide: it is UTF-16", run.stderr)

    def test_kallsyms_of_another_boot_names_the_kernel_but_no_module(self):
        db = self.load("--kallsyms", self.write(KALLSYMS), self.trace(0x100, slide=0x200000))
        self.assertEqual(self.names(db), ["first", None])
        self.assertEqual(self.status(db, MODULE), ("mismatch", None))

    def test_a_module_is_not_named_after_another_that_lay_there(self):
        db = self.load("--kallsyms", self.write(KALLSYMS), self.trace(0x100, module=MODULE_TEXT + 0x10000))
        self.assertEqual(self.names(db), ["first", None])

    def test_a_module_that_has_moved_by_a_page_is_not_named(self):
        db = self.load("--kallsyms", self.write(KALLSYMS + "\nffffffffc0001000 t stop\t[snd_pcm]"),
                       self.trace(0x100, module=MODULE_TEXT + 0x1000))
        self.assertEqual(self.names(db), ["first", None])

    def test_kallsyms_of_another_kernel_is_refused(self):
        db = self.load("--kallsyms", self.write(KALLSYMS), self.trace(0x100, slide=0x10))
        self.assertEqual((self.names(db), self.status(db, KERNEL)), ([None, None], ("mismatch", None)))

    def test_kallsyms_with_hidden_addresses_is_unreadable(self):
        db = self.load("--kallsyms", self.write("0000000000000000 T _text\n"), self.trace(0x100))
        self.assertEqual(self.status(db, KERNEL), ("unreadable", None))

    def test_kallsyms_in_perfs_cache(self):
        self.write(KALLSYMS, f"home/.debug/.build-id/ab/{'cd' * 19}/kallsyms")
        db = self.load(self.trace(0x100, build_id="ab" + "cd" * 19))
        self.assertEqual((self.names(db), self.status(db, KERNEL)), (["first", "play"], ("names", 1)))

    def test_perfs_cache_is_not_used_where_the_kernels_place_was_hidden(self):
        self.write(KALLSYMS, f"home/.debug/.build-id/ab/{'cd' * 19}/kallsyms")
        recording = perf_data.Recording()
        recording.build_id(KERNEL, b"\xab" + b"\xcd" * 19, mode="kernel")
        recording.kernel_mmap(0, 0)
        recording.sample(1, 10, [KERNEL_TEXT + 0x100])
        db = self.load(recording.file())
        self.assertEqual((self.names(db), self.status(db, KERNEL)), ([None], ("mismatch", None)))

    def test_a_recordings_own_kallsyms_is_no_symbol_file(self):
        recording = Simpleperf()
        recording.record(32769, recording.pack("I", len(KALLSYMS)) + KALLSYMS.encode())
        recording.sample(1, 10, [KERNEL_TEXT + 0x100])
        self.assertEqual(self.names(self.load("--no-symbols", recording.file())), ["first"])

    def test_this_machines_kallsyms_serves_no_other_kernel_or_boot(self):
        with open("/proc/kallsyms", encoding="utf-8") as kallsyms:
            text = next((int(line.split()[0], 16) for line in kallsyms if line.split()[2] == "_text"), 0)
        if not text:
            self.skipTest("the kernel's addresses are hidden")
        same = {"slide": text - KERNEL_TEXT, "release": os.uname().release}
        self.assertIsNotNone(self.names(self.load(self.trace(0x1000, **same)))[0])
        for other in {"slide": same["slide"] + 0x200000}, {"release": "1.0"}, {"build_id": "ab" * 20}:
            self.assertEqual(self.names(self.load(self.trace(0x1000, **{**same, **other}))), [None, None], other)

    def vmlinux(self):
        self.write("void _text(void) {}\nvoid schedule(void) {}\n", "kernel.c")
        (self.folder / "symbols").mkdir()
        self.tool("gcc", "-g", "-nostdlib", "-static", f"-Wl,--build-id,-Ttext={KERNEL_TEXT:#x},-e,_text",
                  "kernel.c", "-o", "symbols/image")
        return self.folder / "symbols/image"

    def test_simpleperf_says_where_the_kernel_was_by_the_start_of_its_mapping(self):
        image = self.vmlinux()
        for start, slide, is_verified in (KERNEL_TEXT + 0x600000, 0x600000, 1), (0, 0, 0):
            recording = Simpleperf()
            recording.build_id(KERNEL, bytes.fromhex(binaries.build_id(image)), mode="kernel")
            recording.kernel_mmap(start, 2**64 - 1 - start, offset=0)
            recording.sample(1, 10, [binaries.addresses(image)["schedule"] + slide])
            db = self.load("--symbols", "symbols", recording.file())
            self.assertEqual((self.names(db), self.status(db, KERNEL)), (["schedule"], ("lines", is_verified)))

    def test_vmlinux_is_slid_and_gives_lines(self):
        image = self.vmlinux()
        trace = self.trace(binaries.addresses(image)["schedule"] - KERNEL_TEXT, slide=0x600000,
                           build_id=binaries.build_id(image))
        self.assertEqual(self.load("--symbols", "symbols", trace).rows("SELECT function, line FROM readable_sample"),
                         [("schedule", 2), ("[unknown]", None)])

    def test_a_module_is_named_from_the_text_of_its_ko_file(self):
        self.write(".text; .type a, @function; a: .skip 0x40; .type b, @function; b: .skip 0x40;"
                   '.section .init.text, "ax"; .skip 0x42; .type wrong, @function; wrong: .skip 8\n', "module.s")
        (self.folder / "symbols").mkdir()
        self.tool("as", "module.s", "-o", "symbols/snd-pcm.ko")
        self.assertEqual(self.names(self.load("--symbols", "symbols", self.trace())), ["b"])

    def test_a_module_starts_with_its_first_code_whatever_that_is_called(self):
        self.write('.section .text.early, "ax"; .type early, @function; early: .skip 0x80;'
                   '.section .text.late, "ax"; .type late, @function; late: .skip 0x80\n', "module.s")
        (self.folder / "symbols").mkdir()
        self.tool("as", "module.s", "-o", "module.o")
        self.tool("objcopy", "-R", ".text", "--rename-section", ".text.late=.text", "module.o", "symbols/snd-pcm.ko")
        self.assertEqual(self.names(self.load("--symbols", "symbols", self.trace())), ["early"])
