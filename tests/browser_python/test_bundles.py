import io
import random
import tarfile

from components.browser_python.assets import bundles


def test_bundle_is_a_reproducible_archive_in_small_chunks(tmp_path):
    files = {"a/large.bin": random.randbytes(1_200_000), f"{'b' * 120}/empty.py": b""}
    chunks = bundles.write_bundle("core", files, tmp_path)
    contents = [(tmp_path / chunk.url).read_bytes() for chunk in chunks]
    assert [chunk.size for chunk in chunks] == list(map(len, contents))
    assert list(map(len, contents[:-1])) == [bundles.CHUNK_BYTES] * 2
    with tarfile.open(fileobj=io.BytesIO(b"".join(contents))) as archive:
        assert {member.name: archive.extractfile(member).read() for member in archive} == files
    assert bundles.write_bundle("core", files, tmp_path) == chunks
