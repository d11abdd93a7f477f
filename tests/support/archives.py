"""Archives and compressed files, as bytes. Members are given as a dict from name to content."""
import io
import subprocess
import tarfile
import zipfile


def tar(members, form=tarfile.GNU_FORMAT):
    out = io.BytesIO()
    with tarfile.open(fileobj=out, mode="w", format=form) as archive:
        for name, content in members.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(content)
            archive.addfile(entry, io.BytesIO(content))
    return out.getvalue()


class Pipe(io.BytesIO):
    """zipfile cannot go back in this, so it puts each member's size after its data."""

    def seek(self, *_):
        raise OSError("not seekable")


def zipped(members, method=zipfile.ZIP_DEFLATED, streamed=False):
    out = Pipe() if streamed else io.BytesIO()
    with zipfile.ZipFile(out, "w") as archive:
        for name, content in members.items():
            archive.writestr(zipfile.ZipInfo(name), content, method)
    return out.getvalue()


def zstd(content, *options):
    return subprocess.run(["zstd", "-c", *options], input=content, capture_output=True, check=True).stdout
